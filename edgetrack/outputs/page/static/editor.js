// The panel in which lines and zones are drawn, named and turned into a site file.

import { byId, fromTemplate, say } from "./dom.js";
import { listenForGestures } from "./gestures.js";
import { SiteText } from "./site-text.js";

const HINTS = {
  line: "Drag across the path, or tap the two ends. Objects count where their feet or wheels are.",
  zone: "Tap each corner on the ground, then the first one again.",
  idle: "Drag a point to move it. A line's arrow points in.",
};

const copyOf = (shapes) => shapes.map(({ kind, name, points }) => ({ kind, name, points: points.map((point) => point.map(Math.round)) }));

function pointsIn(text) {
  const numbers = text.split(/[\s,]+/).filter(Boolean).map(Number);
  if (numbers.length < 4 || numbers.length % 2 || !numbers.every(Number.isFinite)) return null;
  return numbers.flatMap((x, place) => (place % 2 ? [] : [[x, numbers[place + 1]]]));
}

export class Editor {
  card = null;

  constructor(allCards) {
    this.siteText = new SiteText(allCards);
    byId("add-line").onclick = () => this.begin("line");
    byId("add-zone").onclick = () => this.begin("zone");
    byId("finish").onclick = () => this.finish();
    byId("cancel").onclick = () => this.remove(this.unfinished);
    byId("reset").onclick = () => this.reset();
    byId("done").onclick = () => this.close();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.unfinished && this.remove(this.unfinished));
  }

  get unfinished() {
    return this.card?.drafts.find((shape) => shape.unfinished);
  }

  open(card) {
    this.card = card;
    card.drafts ??= copyOf(card.status.shapes);
    this.stopListening = listenForGestures(card, { onChange: () => this.refresh(), onFinish: () => this.finish() });
    this.reveal(true);
    this.refresh();
  }

  close() {
    const { card } = this;
    if (!card) return;
    this.stopListening();
    card.drafts = card.drafts.filter((shape) => !shape.unfinished);
    if (JSON.stringify(card.drafts) === JSON.stringify(copyOf(card.status.shapes))) card.drafts = null;
    this.reveal(false);
    this.card = null;
    card.paint();
  }

  reveal(shown) {
    byId("editor").hidden = !shown;
    document.querySelector("main").classList.toggle("editing", shown);
    this.card.root.classList.toggle("edited", shown);
    this.card.root.scrollIntoView({ block: "nearest" });
  }

  begin(kind) {
    let number = 1;
    while (this.card.drafts.some((shape) => shape.name === `${kind}${number}`)) number++;
    this.card.drafts.push({ kind, name: `${kind}${number}`, points: [], unfinished: true });
    this.card.canvas.scrollIntoView({ block: "nearest" });
    this.refresh();
  }

  finish() {
    delete this.unfinished.unfinished;
    this.refresh();
  }

  remove(shape) {
    this.card.drafts = this.card.drafts.filter((other) => other !== shape);
    this.refresh();
  }

  reset() {
    this.card.drafts = copyOf(this.card.status.shapes);
    this.refresh();
  }

  refresh() {
    const { unfinished } = this;
    for (const id of ["add-line", "add-zone", "reset"]) byId(id).hidden = Boolean(unfinished);
    byId("cancel").hidden = !unfinished;
    byId("finish").hidden = unfinished?.kind !== "zone";
    byId("finish").disabled = !(unfinished?.points.length >= 3);
    say(byId("hint"), HINTS[unfinished?.kind ?? "idle"]);
    byId("drafts").replaceChildren(...this.card.drafts.filter((shape) => !shape.unfinished).map((shape) => this.rowOf(shape)));
    this.showResult();
  }

  showResult() {
    this.card.paint();
    this.siteText.update();
  }

  rowOf(shape) {
    const row = Object.assign(fromTemplate("draft"), { className: shape.kind });
    const [name, flip, remove, points] = row.children;
    name.value = shape.name;
    name.oninput = () => {
      shape.name = name.value.trim();
      this.showResult();
    };
    points.value = shape.points.join(", ");
    points.oninput = () => {
      const typed = pointsIn(points.value);
      points.setCustomValidity(typed ? "" : "Give pairs of numbers.");
      shape.points = typed ?? shape.points;
      this.showResult();
    };
    flip.hidden = shape.kind !== "line";
    flip.onclick = () => {
      shape.points.reverse();
      this.refresh();
    };
    remove.onclick = () => this.remove(shape);
    return row;
  }
}
