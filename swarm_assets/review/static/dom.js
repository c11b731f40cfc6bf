export const byId = (id) => document.getElementById(id);

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let messageTimer;

/** A fault stays until the next message. */
export function say(text, { fault = false } = {}) {
  const box = Object.assign(byId("message"), { textContent: text, hidden: !text });
  box.classList.toggle("fault", fault);
  clearTimeout(messageTimer);
  if (!fault) messageTimer = setTimeout(() => (box.hidden = true), 1200 + 45 * text.length);
}

export const complain = (error) => say(error.message, { fault: true });
