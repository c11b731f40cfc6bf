// Ties the page together. All measuring is the server's: this sends gestures and shows answers.

import { get, picture, post } from "./api.js";
import { showMasks, showTraining } from "./dialogs.js";
import { byId, complain, element, say } from "./dom.js";
import { Pane } from "./pane.js";
import { Queue, STATES, nameOf } from "./queue.js";

const STATUS_EVERY_MS = 1500;
const settings = { tool: "boundary", lines: true, boost: false, snap: true, brush: 14 };
const queue = new Queue((id) => inTurn(() => open(id)));
const scan = new Pane(byId("scan"), settings, { onEdit: edit, onHover: (at) => polar.echo(at && unrolled(at)) });
const polar = new Pane(byId("polar"), settings, { onEdit: edit, onHover: (at) => scan.echo(at && rolled(at)) });
const panes = [scan, polar];

let experiment = null;
let plate = null;
let status = null;
let turns = Promise.resolve();
let waiting = 0;
let ahead = new Map();

/** Runs steps one after another, so that each edit builds on the answer to the last. */
function inTurn(step) {
  document.body.ariaBusy = ++waiting > 0;
  turns = turns
    .then(step)
    .catch(complain)
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

// Only for showing the pointer in the other pane.
function unrolled([x, y]) {
  const { spot, pixels_per_row } = scan.shapes;
  const turn = (Math.atan2(y - spot[1], x - spot[0]) / (2 * Math.PI) + 1) % 1;
  return [turn * polar.shapes.size[0], Math.hypot(x - spot[0], y - spot[1]) / pixels_per_row];
}

function rolled([column, row]) {
  const { spot, pixels_per_row } = scan.shapes;
  const [angle, radius] = [(2 * Math.PI * column) / polar.shapes.size[0], row * pixels_per_row];
  return [spot[0] + radius * Math.cos(angle), spot[1] + radius * Math.sin(angle)];
}

/** Kept with the plate, decoded, for each contrast that has been asked for. */
async function picturesOf(shown) {
  const { boost } = settings;
  shown.pictures ??= {};
  return (shown.pictures[boost] ??= await Promise.all(panes.map(({ name }) => picture(shown, name, boost))));
}

async function show(next) {
  if (next.picture_key === plate?.picture_key) next.pictures = plate.pictures;
  const images = await picturesOf(next);
  if (next.id !== plate?.id) panes.forEach((pane) => pane.fit());
  plate = next;
  panes.forEach((pane, index) => pane.show(images[index], plate.shapes[pane.name]));
  queue.point(plate);
  history.replaceState(null, "", `?${new URLSearchParams({ experiment, plate: plate.id })}`);
  byId("title").textContent = nameOf(queue.get(plate.id));
  byId("heading").dataset.state = plate.state;
  byId("heading").title = `${plate.note}\nMeasured by ${plate.model}`.trim();
  byId("state").textContent = STATES[plate.state] + (plate.note && ":");
  byId("note").textContent = plate.note;
  byId("exclude").textContent = plate.state === "excluded" ? "Include" : "Exclude";
  byId("frames").hidden = !plate.is_frame;
  for (const name of ["undo", "redo", "reset"]) byId(name).disabled = !plate[`can_${name}`];
  for (const group of ["numbers", "rings"]) byId(group).replaceChildren(...plate[group].map(figure));
}

function figure({ name, value, was }) {
  const before = was ? [element("small", {}, `was ${was}`)] : [];
  return element("div", {}, element("dt", {}, name), element("dd", {}, value, ...before));
}

async function fetchPlate(id) {
  const fetched = await get("plate", { plate: id });
  await picturesOf(fetched);
  return fetched;
}

/** A plate fetched ahead may be out of date. If so, the server refuses an edit to it. */
async function open(id) {
  if (!id) return;
  say("");
  await show((await ahead.get(id)) ?? (await fetchPlate(id)));
  const likely = [...new Set([queue.nextToDo(), queue.neighbour(1)])].filter(Boolean);
  ahead = new Map(likely.map((next) => [next, ahead.get(next) ?? fetchPlate(next).catch(() => null)]));
}

/** Saves an edit, unless the plate or picture that it was made on has gone by its turn. */
function edit(change, { moveOn = false } = {}) {
  if (!plate) return;
  const { id, picture_key } = plate;
  inTurn(async () => {
    try {
      if (plate.id !== id || (change.pane && plate.picture_key !== picture_key)) return;
      const next = moveOn && queue.nextToDo();
      const query = { plate: id, revision: plate.revision, brief: Boolean(next) };
      const saved = await post("edit", query, change);
      if (change.kind === "frames") ahead.clear();
      showStatus({ ...status, publishing: { ...status.publishing, busy: true } });
      queue.point(saved);
      await (next ? open(next) : show(saved));
      if (!next) say(moveOn ? "That was the last plate to check." : saved.message);
    } catch (error) {
      if (error.isConflict) await open(id);
      throw error;
    } finally {
      panes.forEach((pane) => pane.settle());
    }
  });
}

async function openExperiment(name, plateId) {
  const { plates, is_behind } = await get("queue", { experiment: name });
  byId("experiment").value = experiment = name;
  document.title = `${name} – swarm review`;
  queue.fill(plates);
  if (is_behind) showStatus(await post("publish", { experiment }));
  if (plates.length) return open(queue.get(plateId) ? plateId : plates[0].id);
  plate = null;
  panes.forEach((pane) => pane.show(null, null));
  for (const id of ["state", "note", "numbers", "rings"]) byId(id).replaceChildren();
  byId("title").textContent = `${name} has no measured plates.`;
}

function showStatus(latest) {
  status = latest;
  const { busy, fault } = status.publishing;
  const failed = Boolean(fault) && !busy;
  const state = busy ? "Saved. Updating the database…" : "Saved. The database is up to date.";
  byId("sync").textContent = failed ? `Saved, but the database is behind. ${fault}` : state;
  byId("sync").className = failed ? "fault" : "";
  byId("retry").hidden = !failed;
  showTraining(status.training, experiment, plate?.model);
}

/** After a run, thumbnails are new, and so may be the model's answers. */
async function followStatus() {
  try {
    const [runs, name] = [status.publishing.runs, experiment];
    showStatus(await get("status"));
    if (status.publishing.runs !== runs) {
      const { plates } = await get("queue", { experiment: name });
      if (name === experiment) queue.fill(plates);
      ahead.clear();
      inTurn(async () => plate && show(await get("plate", { plate: plate.id })));
    }
  } catch (error) {
    Object.assign(byId("sync"), { textContent: error.message, className: "fault" });
  }
  setTimeout(followStatus, STATUS_EVERY_MS);
}

function change(changes) {
  Object.assign(settings, changes);
  for (const button of document.querySelectorAll("[data-tool], [data-toggle]")) {
    const { tool, toggle } = button.dataset;
    button.ariaPressed = tool ? tool === settings.tool : settings[toggle];
    if (tool === settings.tool) byId("hint").textContent = button.title;
  }
  if ("boost" in changes) inTurn(() => plate && show(plate));
  panes.forEach((pane) => pane.redraw());
}

const request = (name, query) => post(name, { experiment, ...query }).then(showStatus, complain);
const ACTIONS = {
  accept: () => edit({ kind: "accept" }, { moveOn: true }),
  undo: () => edit({ kind: "undo" }),
  redo: () => edit({ kind: "redo" }),
  reset: () => edit({ kind: "reset" }),
  frames: () => plate?.is_frame && edit({ kind: "frames" }),
  exclude() {
    if (plate?.state === "excluded") return edit({ kind: "exclude", reason: null });
    byId("exclude-dialog").showModal();
    byId("reason").select();
  },
  masks: () =>
    inTurn(async () => {
      const masks = await get("masks", { plate: plate.id });
      showMasks(masks, scan, (name) => edit({ kind: "mask", name }));
    }),
  training: () => byId("training-dialog").showModal(),
  help: () => byId("help-dialog").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
  publish: () => request("publish"),
  finetune: () => request("finetune"),
  apply() {
    ACTIONS.close();
    say(`Measuring ${experiment} with the new model. Your corrections stay.`);
    request("apply", { model: status.training.outcome.model });
  },
};

const step = (by) => () => waiting < 2 && inTurn(() => open(queue.neighbour(by)));
const KEYS = {
  ArrowRight: step(1),
  ArrowDown: step(1),
  ArrowLeft: step(-1),
  ArrowUp: step(-1),
  Escape: () => (say(""), panes.forEach((pane) => pane.drop())),
  0: () => panes.forEach((pane) => pane.fit()),
  "[": () => change({ brush: Math.max(3, settings.brush / 1.3) }),
  "]": () => change({ brush: Math.min(80, settings.brush * 1.3) }),
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const { tool, toggle, do: action } = button?.dataset ?? {};
  // A clicked button would otherwise keep Enter for itself.
  if (event.detail) button?.blur();
  if (tool) change({ tool, lines: true });
  if (toggle) change({ [toggle]: !settings[toggle] });
  ACTIONS[action]?.();
});

document.addEventListener("keydown", (event) => {
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === " ") key = "Enter";
  if (event.target.matches("input, select")) {
    if (event.target.id === "filter" && event.key === "Enter") {
      event.target.blur();
      document.querySelector("#queue li:not([hidden])")?.click();
    }
    return;
  }
  if (key === "Enter" && event.target.matches("button")) return;
  if ((event.ctrlKey || event.metaKey) && !event.altKey && !["z", "y"].includes(key)) return;
  if (key === "z" && event.shiftKey) key = "y";
  const dialog = document.querySelector("dialog[open]");
  const button = [...(dialog ?? document).querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key && each.closest("dialog") === dialog,
  );
  const act = button ? () => event.repeat || button.click() : !dialog && !event.altKey && KEYS[key];
  if (!act) return;
  event.preventDefault();
  act();
});

byId("exclude-form").addEventListener("submit", () =>
  // A frame stays up, since its exclusion is often to be copied to the others.
  edit({ kind: "exclude", reason: byId("reason").value }, { moveOn: !plate?.is_frame }),
);
byId("experiment").addEventListener("change", ({ target }) => {
  target.blur();
  inTurn(() => openExperiment(target.value));
});
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => document.activeElement.blur());
}
for (const button of document.querySelectorAll("[data-key]")) {
  const { key } = button.dataset;
  button.append(element("kbd", {}, key.length === 1 ? key.toUpperCase() : key));
}

change({});
inTurn(async () => {
  showStatus(await get("status"));
  byId("experiment").append(...status.experiments.map((name) => new Option(name, name)));
  const place = new URLSearchParams(location.search);
  const name = place.get("experiment") ?? status.experiments[0];
  try {
    if (!name) throw new Error("Nothing has been measured yet. Run swarm measure FOLDER, then reload.");
    await openExperiment(name, place.get("plate"));
  } catch (error) {
    byId("title").textContent = "Nothing to show";
    byId("experiment").value = "";
    throw error;
  } finally {
    followStatus();
  }
});
