// Requests to the run.

const PATIENCE = 15000;

export class Refusal extends Error {}

export async function ask(path, options = {}) {
  const answer = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE) });
  if (answer.status === 401) location.reload(); // the token has changed
  if (!answer.ok) throw new Refusal(await answer.text());
  return answer;
}

/** The frames that are newer than those on `cards`, each with its own tracks. */
export async function newFrames(cards) {
  const seen = new URLSearchParams(cards.map((card) => [card.name, card.frame?.number ?? ""]));
  const form = await (await ask(`frames?${seen}`)).formData();
  const pictures = await Promise.all(form.getAll("jpeg").map((jpeg) => createImageBitmap(jpeg)));
  return JSON.parse(form.get("index")).map((frame, place) => ({ ...frame, picture: pictures[place] }));
}
