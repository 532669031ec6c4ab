// Turns a mouse or a finger on a card's picture into the points of its drafts.

const REACH = { mouse: 12, touch: 22, pen: 12 }; // screen pixels within which a point is hit

/** Calls `onFinish` when a new shape is complete, and `onChange` after each gesture. Returns what stops listening. */
export function listenForGestures(card, { onChange, onFinish }) {
  const { canvas } = card;
  const stop = new AbortController();
  const on = (type, handle) => canvas.addEventListener(type, handle, { signal: stop.signal });
  const unfinished = () => card.drafts.find((shape) => shape.unfinished);
  let held = null; // the point under the pointer, changed in place

  function pointOf(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share, axis) => Math.round(Math.min(Math.max(share, 0), 1) * card.status.size[axis]));
  }

  function distance(event, [x, y]) {
    const [atX, atY] = pointOf(event);
    return (Math.hypot(x - atX, y - atY) * canvas.clientWidth) / card.status.size[0];
  }

  const hits = (event, point) => distance(event, point) <= (REACH[event.pointerType] ?? REACH.mouse);

  on("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    const shape = unfinished();
    const points = shape ? shape.points : card.drafts.flatMap((draft) => draft.points);
    [held] = points.filter((point) => hits(event, point)).sort((a, b) => distance(event, a) - distance(event, b));
    if (shape && points.length >= 3 && (held === points[0] || held === points.at(-1))) {
      held = null;
      onFinish();
    } else if (shape && !held) {
      if (shape.kind === "line" && !points.length) points.push(pointOf(event)); // so that one drag draws it
      points.push((held = pointOf(event)));
    }
    card.paint();
  });

  on("pointermove", (event) => {
    if (!held || !event.isPrimary) return;
    held.splice(0, 2, ...pointOf(event));
    card.paint();
  });

  function release(event) {
    if (!held || !event.isPrimary) return;
    held = null;
    const shape = unfinished();
    if (shape?.kind === "line" && shape.points.length === 2) {
      if (hits(event, shape.points[0])) shape.points.pop(); // a tap, so the other end is still to come
      else return onFinish();
    }
    onChange();
  }

  on("pointerup", release);
  on("pointercancel", release);
  return () => stop.abort();
}
