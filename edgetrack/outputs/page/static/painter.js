// Draws on a card's canvas. Points come in pixels of the source; widths and type are in the screen's.

const GOLDEN_RATIO = 0.618034; // as in the annotated video, so that an ID has one colour everywhere
const LABEL_HEIGHT = 17;
const ARROW_LENGTH = 34;
const INK = "#0b0d10";

export class Painter {
  constructor(canvas, [width, height]) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.onScreen = ([x, y]) => [(x * this.width) / width, (y * this.height) / height];
    this.style = getComputedStyle(canvas);
    const density = Math.min(devicePixelRatio, 2);
    canvas.width = Math.round(this.width * density); // this also clears it
    canvas.height = Math.round(this.height * density);
    this.pen = canvas.getContext("2d");
    this.pen.scale(density, density);
    Object.assign(this.pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round", lineCap: "round" });
  }

  frame({ picture, tracks }) {
    this.pen.drawImage(picture, 0, 0, this.width, this.height);
    for (const [id, label, ...corners] of tracks) {
      const colour = `hsl(${((id * GOLDEN_RATIO) % 1) * 360} 100% 70%)`;
      const [left, top, width] = this.box(corners, colour);
      this.label(width < 36 ? `${id}` : `${label} ${id}`, left - 1, top - LABEL_HEIGHT, colour);
    }
  }

  region(corners) {
    this.pen.setLineDash([6, 6]);
    this.box(corners, "#fff");
    this.pen.setLineDash([]);
  }

  shape({ kind, name, points: inSource, unfinished }, withHandles) {
    const colour = this.style.getPropertyValue(`--${kind}`);
    const points = inSource.map(this.onScreen);
    if (!points.length) return;
    this.path(points, colour, kind === "zone" && !unfinished);
    if (kind === "line" && points.length === 2) this.arrow(points, colour);
    const [x, y] = points.reduce((best, point) => (point[0] + point[1] < best[0] + best[1] ? point : best)); // top left;
    this.label(name, x + 9, y - LABEL_HEIGHT - 5, colour);
    if (withHandles) for (const point of points) this.handle(point, colour);
  }

  /** "In" is to the right hand of someone who walks from the first point to the second. */
  arrow([[x1, y1], [x2, y2]], colour) {
    const angle = Math.atan2(y2 - y1, x2 - x1) + Math.PI / 2;
    const step = ([x, y], length, turn = 0) => [x + length * Math.cos(angle + turn), y + length * Math.sin(angle + turn)];
    const middle = [(x1 + x2) / 2, (y1 + y2) / 2];
    const tip = step(middle, ARROW_LENGTH);
    this.path([middle, tip, step(tip, -10, 0.55), tip, step(tip, -10, -0.55)], colour);
    const [x, y] = step(tip, 15);
    this.label("in", x - 10, y - LABEL_HEIGHT / 2, colour);
  }

  box([x1, y1, x2, y2], colour) {
    const [left, top] = this.onScreen([x1, y1]);
    const [width, height] = this.onScreen([x2 - x1, y2 - y1]);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 2 }).strokeRect(left, top, width, height);
    return [left, top, width];
  }

  path(points, colour, closed = false) {
    const { pen } = this;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    if (closed) {
      pen.closePath();
      Object.assign(pen, { fillStyle: `${colour}2b` }).fill();
    }
    Object.assign(pen, { strokeStyle: `${INK}99`, lineWidth: 5 }).stroke(); // shows on any background
    Object.assign(pen, { strokeStyle: colour, lineWidth: 3 }).stroke();
  }

  handle([x, y], colour) {
    this.pen.beginPath();
    this.pen.arc(x, y, 6, 0, 2 * Math.PI);
    Object.assign(this.pen, { fillStyle: "#fff" }).fill();
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 3 }).stroke();
  }

  label(text, x, y, colour) {
    const width = this.pen.measureText(text).width + 8;
    const left = Math.max(Math.min(x, this.width - width), 0);
    const top = Math.max(Math.min(y, this.height - LABEL_HEIGHT), 0);
    Object.assign(this.pen, { fillStyle: colour }).fillRect(left, top, width, LABEL_HEIGHT);
    Object.assign(this.pen, { fillStyle: INK }).fillText(text, left + 4, top + LABEL_HEIGHT / 2 + 1);
  }
}
