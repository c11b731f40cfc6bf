// One plate, to correct and accept.

import { get, image, post } from "../api.js";
import { ask, byId, element, inTurn, say, showTools, stepsWaiting } from "../dom.js";
import { Ink, colour, linesPath } from "../ink.js";
import { Pane } from "../pane.js";
import { href, place, stay } from "../place.js";
import { STATES, nameOf, plates } from "../plates.js";
import { expectMeasuring } from "../status.js";
import { zoomKeys } from "../viewer.js";

const RING_TOOLS = ["boundary", "add", "erase"];
const MASK_NAMES = {
  model: "The model's",
  threshold: "By brightness",
  texture: "By texture",
  rings: "To the last boundary",
  full: "The whole plate",
  empty: "Nothing grew",
};
const MASK_SIZE = 512;

const settings = { tool: "look", lines: true, boost: false, snap: true, brush: 14 };
const scan = new Pane(byId("scan"), settings, { onEdit: drawn, onHover: (at) => polar.echo(at && unrolled(at)) });
const polar = new Pane(byId("polar"), settings, { onEdit: drawn, onHover: (at) => scan.echo(at && rolled(at)) });
const panes = [scan, polar];

let plate = null;
let ahead = new Map();

export async function show() {
  plate = null;
  ahead.clear();
  panes.forEach((pane) => pane.show(null));
  change({});
  if (plates.experiment !== place.experiment) await plates.load();
  await open(place.plate);
}

/** After a run, the model's answers may be new. */
export async function refresh() {
  ahead.clear();
  await plates.load();
  if (plate) await display(await get("plate", { plate: plate.id }));
}

export function change(changes) {
  Object.assign(settings, changes);
  showTools("plate", settings);
  showPolar();
  if ("boost" in changes) inTurn(() => plate && display(plate));
  panes.forEach((pane) => pane.redraw());
}

/** The unrolled view is of use only for the rings of a single colony. */
function showPolar() {
  const shapes = plate?.shapes.polar;
  polar.canvas.hidden = !shapes || !(shapes.boundaries.length || RING_TOOLS.includes(settings.tool));
}

// Only for showing the pointer in the other pane.
function unrolled([x, y]) {
  if (!polar.image) return null;
  const { centre, pixels_per_row } = polar.shapes;
  const turn = (Math.atan2(y - centre[1], x - centre[0]) / (2 * Math.PI) + 1) % 1;
  return [turn * polar.size[0], Math.hypot(x - centre[0], y - centre[1]) / pixels_per_row];
}

function rolled([column, row]) {
  const { centre, pixels_per_row } = polar.shapes;
  const [angle, radius] = [(2 * Math.PI * column) / polar.size[0], row * pixels_per_row];
  return [centre[0] + radius * Math.cos(angle), centre[1] + radius * Math.sin(angle)];
}

/** Kept with the plate, decoded, for each contrast that has been asked for. */
async function picturesOf(shown) {
  const { boost } = settings;
  const load = ({ name }) => shown.shapes[name] && image("pane", { plate: shown.id, key: shown.picture_key, pane: name, boost });
  shown.pictures ??= {};
  return (shown.pictures[boost] ??= await Promise.all(panes.map(load)));
}

async function display(next) {
  const isAlike = next.picture_key === plate?.picture_key && !next.shapes.polar === !plate.shapes.polar;
  if (isAlike) next.pictures = plate.pictures;
  const images = await picturesOf(next);
  if (next.id !== plate?.id) panes.forEach((pane) => pane.fit());
  plate = next;
  panes.forEach((pane, index) => {
    const detail = (window) => image("pane_detail", { plate: next.id, key: next.picture_key, pane: pane.name, ...window });
    pane.shapes = plate.shapes[pane.name];
    pane.show(images[index], pane.shapes?.size, settings.boost ? null : detail);
  });
  showPolar();
  plates.update(plate);
  stay({ plate: plate.id });
  const isExcluded = plate.state === "excluded";
  byId("title").textContent = nameOf(plates.entries.get(plate.id) ?? plate);
  byId("heading").dataset.state = plate.state;
  byId("heading").title = `${plate.note}\nMeasured by ${plate.model}`.trim();
  byId("state").textContent = STATES[plate.state] + (plate.note && ":");
  byId("note").textContent = plate.note;
  byId("whole-picture").href = href({ experiment: place.experiment, screen: "pictures", file: plate.file });
  byId("exclude").textContent = isExcluded ? "Include" : "Exclude";
  byId("accept").textContent = isExcluded ? "Next" : "Accept";
  byId("frames").hidden = !plate.is_frame;
  for (const name of ["undo", "redo", "reset"]) byId(name).disabled = !plate[`can_${name}`];
  for (const group of ["numbers", "parts"]) byId(group).replaceChildren(...plate[group].map(figure));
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
  await display((await ahead.get(id)) ?? (await fetchPlate(id)));
  const likely = [...new Set([plates.nextToDo(id), plates.neighbour(id, 1)])].filter(Boolean);
  ahead = new Map(likely.map((next) => [next, ahead.get(next) ?? fetchPlate(next).catch(() => null)]));
}

async function drawn(stroke) {
  const fields = stroke.kind === "renumber" ? await ask("number-dialog") : {};
  if (fields) edit({ ...stroke, ...fields });
  else panes.forEach((pane) => pane.settle());
}

/** Saves an edit, unless the plate or picture that it was made on has gone by its turn. */
function edit(change, { moveOn = false } = {}) {
  if (!plate) return;
  const { id, picture_key, is_frame } = plate;
  inTurn(async () => {
    try {
      if (plate?.id !== id || (change.pane && plate.picture_key !== picture_key)) return;
      if (is_frame && ["centre", "dish"].includes(change.kind)) say("Following the dish through its series…");
      const next = moveOn && plates.nextToDo(id);
      const saved = await post("edit", { plate: id, revision: plate.revision, change, brief: Boolean(next) });
      if (saved.question) return void askAboutFrames(saved.question);
      if (is_frame) ahead.clear();
      expectMeasuring();
      plates.update(saved);
      await (next ? open(next) : display(saved));
      if (!next) say(moveOn ? "That was the last plate to check." : saved.message);
    } catch (error) {
      if (error.isConflict) await open(id);
      throw error;
    } finally {
      panes.forEach((pane) => pane.settle());
    }
  });
}

async function askAboutFrames(question) {
  byId("frames-question").textContent = question;
  const fields = await ask("frames-dialog");
  if (fields) edit({ kind: "frames", ...fields });
}

function showMasks(masks) {
  const buttons = masks.map(({ name, lines, area }, index) => {
    const canvas = element("canvas", { width: MASK_SIZE, height: MASK_SIZE });
    const ink = new Ink(canvas.getContext("2d"), new DOMMatrix().scale(MASK_SIZE / scan.size[0]));
    ink.picture(scan.image, scan.size);
    ink.tint(linesPath(lines), colour("colony"), 0.14);
    ink.stroke(linesPath(lines), colour("colony"), 3);
    const onclick = () => {
      byId("masks-dialog").close();
      edit({ kind: "mask", name });
    };
    const key = element("kbd", {}, index + 1);
    return element("button", { onclick, dataset: { key: index + 1 } }, canvas, `${MASK_NAMES[name]}, ${area}`, key);
  });
  byId("masks").replaceChildren(...buttons);
  byId("masks-dialog").showModal();
}

const step = (by) => () => stepsWaiting() < 2 && inTurn(() => open(plates.neighbour(plate?.id, by)));

export const actions = {
  previous: step(-1),
  next: step(1),
  accept: () => edit({ kind: "accept" }, { moveOn: true }),
  undo: () => edit({ kind: "undo" }),
  redo: () => edit({ kind: "redo" }),
  reset: () => edit({ kind: "reset" }),
  frames: () => edit({ kind: "frames" }),
  masks: () => inTurn(async () => showMasks(await get("masks", { plate: plate.id }))),
  async exclude() {
    const fields = plate?.state === "excluded" ? { reason: null } : await ask("exclude-dialog");
    // A frame stays up, since its exclusion is often to be copied to the others.
    if (fields) edit({ kind: "exclude", ...fields }, { moveOn: Boolean(fields.reason) && !plate?.is_frame });
  },
};

export const keys = {
  ...zoomKeys(...panes),
  ArrowUp: actions.previous,
  ArrowDown: actions.next,
  "[": () => change({ brush: Math.max(3, settings.brush / 1.3) }),
  "]": () => change({ brush: Math.min(80, settings.brush * 1.3) }),
};
