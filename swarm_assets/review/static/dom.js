export const byId = (id) => document.getElementById(id);

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const { dataset, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, dataset);
  made.append(...children);
  return made;
}

/** Fills an element, and hides it if there is nothing to say. */
export function fill(id, ...children) {
  const present = children.filter(Boolean);
  byId(id).replaceChildren(...present);
  byId(id).hidden = !present.length;
}

/** The first `labels` columns are words, and the rest numbers. */
export function table({ title, header, rows, labels, notes = [] }) {
  const row = (tag) => (cells) =>
    element("tr", {}, ...cells.map((cell, at) => element(tag, { className: at < labels ? "words" : "" }, cell)));
  return element(
    "div",
    { className: "table" },
    element("table", {}, ...(title ? [element("caption", {}, title)] : []), row("th")(header), ...rows.map(row("td"))),
    ...notes.map((note) => element("p", { className: "soft" }, note)),
  );
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** A typed number, with a decimal point or comma; null if nothing was typed. */
export function typedNumber(text) {
  if (!text.trim()) return null;
  if (!/^\s*\d*[.,]?\d+\s*$/.test(text)) throw new Error(`“${text}” is not a number.`);
  return Number(text.replace(",", "."));
}

/** Shows a dialog with a form. Gives its fields, or null if it is cancelled. */
export function ask(id) {
  const dialog = byId(id);
  dialog.showModal();
  document.activeElement.select?.();
  return new Promise((resolve) => {
    dialog.onsubmit = ({ target, submitter }) => resolve(Object.fromEntries(new FormData(target, submitter)));
    dialog.onclose = () => dialog.open || resolve(null);
  });
}

let messageTimer;

/** A fault stays until the next message. */
export function say(text, { fault = false } = {}) {
  fill("message", text);
  const box = byId("message");
  box.classList.toggle("fault", fault);
  clearTimeout(messageTimer);
  if (!fault) messageTimer = setTimeout(() => (box.hidden = true), 1500 + 45 * text.length);
}

export const complain = (error) => say(error.message, { fault: true });

let turns = Promise.resolve();
let waiting = 0;

/** Runs steps one after another, so that each edit builds on the answer to the last. */
export function inTurn(step) {
  document.body.ariaBusy = ++waiting > 0;
  turns = turns
    .then(step)
    .catch(complain)
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

export const stepsWaiting = () => waiting;

/** Marks a screen's chosen tool and its toggles, and shows how the tool is used. */
export function showTools(screenId, settings) {
  for (const button of byId(screenId).querySelectorAll("[data-tool], [data-toggle]")) {
    const { tool, toggle } = button.dataset;
    button.ariaPressed = tool ? tool === settings.tool : settings[toggle];
    if (tool === settings.tool) byId(screenId).querySelector(".hint").textContent = button.title;
  }
  byId(screenId).dataset.using = settings.tool;
}
