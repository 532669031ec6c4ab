// A line's or a zone's totals, as a row under the picture.

import { element } from "./dom.js";

const duration = (seconds) => (seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`);

export function countsRow({ kind, name, counts, occupancy, dwell }) {
  const total = (event, label) =>
    counts
      .filter((row) => row[0] === event && (label === undefined || row[1] === label))
      .reduce((sum, row) => sum + row[2], 0)
      .toLocaleString();
  const labels = [...new Set(counts.map((row) => row[1]))];
  const [figures, byClass] =
    kind === "line"
      ? [{ in: total("in"), out: total("out") }, (label) => `${label} ${total("in", label)} / ${total("out", label)}`]
      : [{ inside: occupancy, entered: total("enter") }, (label) => `${label} ${total("enter", label)}`];
  const notes = [...labels.map(byClass), ...(dwell === null ? [] : [`mean stay ${duration(dwell)}`])];
  const figure = ([word, value]) => element("div", "figure", element("b", "", value), element("span", "quiet", word));
  const what = element("div", "what", element("b", "", name), element("span", "quiet", notes.join(" · ")));
  return element("li", kind, what, ...Object.entries(figures).map(figure));
}
