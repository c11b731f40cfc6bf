// Ties the screens together. All measuring is the server's: they send gestures and show answers.
// A screen has `show()`, and may have `refresh()`, `onStatus()`, `change()`, `actions` and `keys`.

import { byId, complain, element, inTurn, say } from "./dom.js";
import { go, href, isDemo, place, readPlace } from "./place.js";
import * as conditions from "./screens/conditions.js";
import * as plates from "./screens/gallery.js";
import * as pictures from "./screens/pictures.js";
import * as plate from "./screens/plate.js";
import * as results from "./screens/results.js";
import * as spectra from "./screens/spectra.js";
import * as start from "./screens/start.js";
import { followStatus, statusActions } from "./status.js";
import { pickFiles } from "./upload.js";

const SCREENS = { start, pictures, plates, plate, conditions, results, spectra };
const ACTIONS = {
  ...statusActions,
  help: () => byId("help-dialog").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
};
let screen = start;

async function showPlace() {
  const asked = readPlace();
  const name = Object.hasOwn(SCREENS, asked) ? asked : "plates";
  const { experiment } = place;
  screen = SCREENS[name];
  say("");
  for (const each of Object.keys(SCREENS)) byId(each).hidden = each !== name;
  byId("tabs").hidden = !experiment;
  for (const tab of byId("tabs").children) {
    tab.href = href({ experiment, screen: tab.dataset.screen });
    tab.ariaCurrent = tab.dataset.screen === (name === "plate" ? "plates" : name) ? "page" : null;
  }
  byId("experiment-name").textContent = experiment ?? "";
  document.title = [experiment ?? place.dataset, "swarm"].filter(Boolean).join(" – ");
  try {
    await screen.show();
  } finally {
    followStatus();
  }
}

addEventListener("popstate", () => inTurn(showPlace));
addEventListener("status", ({ detail }) => {
  screen.onStatus?.();
  if (detail.changed) inTurn(() => screen.refresh?.());
});
addEventListener("unhandledrejection", ({ reason }) => complain(reason));

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  // A clicked control would otherwise keep Enter for itself.
  if (event.detail) control?.blur();
  if (control?.matches("a[href^='?']") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(control.getAttribute("href"));
  }
  const { tool, toggle, pick, folder, do: action } = control?.dataset ?? {};
  if (tool) screen.change({ tool, lines: true });
  if (toggle) screen.change({ [toggle]: control.ariaPressed !== "true" });
  if (pick) pickFiles(pick, folder !== undefined);
  (screen.actions?.[action] ?? ACTIONS[action])?.();
});

document.addEventListener("keydown", (event) => {
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === " ") key = "Enter";
  if (event.defaultPrevented || event.target.matches("input:not([type=checkbox]), select")) return;
  if (key === "Enter" && event.target.matches("button, a, input, [role=link]")) return;
  if (event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key))) return;
  if (key === "z" && event.shiftKey) key = "y";
  if (key === "Escape") say("");
  const dialog = document.querySelector("dialog[open]");
  const button = [...(dialog ?? document).querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key && each.checkVisibility(),
  );
  const mayRepeat = key.startsWith("Arrow") || key.startsWith("Page");
  const act = button ? () => (mayRepeat || !event.repeat) && button.click() : !dialog && screen.keys?.[key];
  if (!act) return;
  event.preventDefault();
  act();
});

for (const button of document.querySelectorAll("[data-key]:not([aria-label])")) {
  const { key } = button.dataset;
  button.append(element("kbd", { ariaHidden: true }, key.length === 1 ? key.toUpperCase() : key));
}
byId("demo-mark").hidden = !isDemo;
inTurn(showPlace);
