// One stream: its picture, counts and health.

import { countsRow } from "./counts.js";
import { element, fromTemplate, say } from "./dom.js";
import { Painter } from "./painter.js";

const STATES = { starting: "Starting", live: "Live", down: "Down", ended: "Ended" };

function figuresOf({ size, state, fps, detector_fps, delay, dropped, reconnects }) {
  const rates = [`${fps.toFixed(1)} FPS`, `detector ${detector_fps.toFixed(1)}/s`, `delay ${Math.round(delay * 1000)} ms`];
  return [
    ...(state === "live" ? rates : []),
    size?.join("×"),
    dropped && `${dropped.toLocaleString()} dropped`,
    reconnects && `${reconnects} reconnect${reconnects > 1 ? "s" : ""}`,
  ].filter(Boolean);
}

export class Card {
  frame = null;
  drafts = null; // the shapes as the user has redrawn them
  onScreen = false;

  constructor(name, onDraw) {
    this.name = name;
    this.root = fromTemplate("card");
    this.canvas = this.part("canvas");
    this.part("h2").textContent = name;
    this.part(".draw").onclick = () => onDraw(this);
    new IntersectionObserver((changes) => (this.onScreen = changes.at(-1).isIntersecting)).observe(this.canvas);
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  showStatus(status) {
    this.status = status;
    this.part("h2").title = status.source;
    this.part(".state").dataset.state = status.state;
    this.part(".draw").disabled = !status.size;
    say(this.part(".state"), STATES[status.state]);
    const waiting = status.state === "starting" ? "Waiting for the first frame" : "No picture";
    say(this.part(".detail"), ["live", "ended"].includes(status.state) ? "" : status.detail || waiting);
    this.part(".counts").replaceChildren(...status.shapes.map(countsRow));
    this.part("footer").replaceChildren(...figuresOf(status).map((figure) => element("span", "", figure)));
    if (status.size) this.root.style.setProperty("--aspect", status.size[0] / status.size[1]);
    this.paint();
  }

  showFrame(frame) {
    this.frame?.picture.close();
    this.frame = frame;
    this.paint();
  }

  paint() {
    if (!this.status?.size || !this.canvas.clientWidth) return;
    const painter = new Painter(this.canvas, this.status.size);
    const edited = this.root.classList.contains("edited");
    if (this.frame) painter.frame(this.frame);
    if (this.status.roi) painter.region(this.status.roi);
    const shapes = edited ? this.drafts : this.status.shapes;
    for (const kind of ["zone", "line"]) {
      for (const shape of shapes.filter((shape) => shape.kind === kind)) painter.shape(shape, edited);
    }
  }
}
