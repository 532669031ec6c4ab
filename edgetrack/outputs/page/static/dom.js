// Users' names reach the page only through these, as text.

export const byId = (id) => document.getElementById(id);
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** An element with nothing to say is hidden. Unchanged text is left alone, so that it can be selected. */
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
}
