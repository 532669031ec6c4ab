// Keeps one card for each stream up to date.

import { Card } from "./card.js";
import { byId, pause, say } from "./dom.js";
import { Editor } from "./editor.js";
import { ask, newFrames } from "./server.js";

const STATUS_PERIOD = 1000;
const FRAME_PERIOD = 1000 / 15;

let cards = new Map();
const editor = new Editor(() => [...cards.values()]);

function showHealth(state, text, problems) {
  byId("health").dataset.state = state;
  say(byId("health"), text);
  say(byId("problems"), problems.join("\n"));
}

function showStreams(streams) {
  const names = streams.map((stream) => stream.name);
  if (JSON.stringify(names) !== JSON.stringify([...cards.keys()])) {
    editor.close();
    cards = new Map(names.map((name) => [name, cards.get(name) ?? new Card(name, (card) => editor.open(card))]));
    byId("streams").replaceChildren(...[...cards.values()].map((card) => card.root));
  }
  for (const stream of streams) cards.get(stream.name).showStatus(stream);
}

async function updateStatus() {
  const overview = await ask("status").then((answer) => answer.json()).catch(() => null);
  document.body.classList.toggle("unreachable", !overview);
  if (!overview) return showHealth("down", "No connection", ["edgetrack does not answer. This page keeps trying."]);
  const { streams, problems } = overview;
  const count = (state) => streams.filter((stream) => stream.state === state).length;
  const state = ["down", "starting", "live", "ended"].find(count);
  showHealth(state, `${count("live")} of ${streams.length} live`, problems);
  showStreams(streams);
}

async function updateFrames() {
  const watched = [...cards.values()].filter((card) => card.onScreen);
  if (!watched.length) return;
  const frames = await newFrames(watched).catch(() => pause(STATUS_PERIOD));
  for (const frame of frames ?? []) cards.get(frame.name)?.showFrame(frame);
}

async function repeat(update, period) {
  for (;;) await Promise.all([document.hidden || update().catch(reportError), pause(period)]);
}

repeat(updateStatus, STATUS_PERIOD);
repeat(updateFrames, FRAME_PERIOD);
