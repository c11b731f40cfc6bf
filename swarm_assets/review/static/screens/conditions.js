// What is on each plate: the experiment's sample sheet, as a grid.

import { get, post } from "../api.js";
import { ask, byId, element, fill, inTurn, say, stepsWaiting, typedNumber } from "../dom.js";
import { Grid } from "../grid.js";
import { askPattern } from "../names.js";
import { link, place } from "../place.js";
import { thumbnail } from "../plates.js";
import { expectMeasuring } from "../status.js";

const STARTER_HEADINGS = ["strain", "treatment", "day"];

const grid = new Grid({ label, onChange: saveCells });
let sheet = null;
// Columns that have no cell yet, and so are not in the sheet.
let added = null;
let byColony = true;

function label({ id, key, name }) {
  const made = link({ plate: id }, thumbnail({ id, key }), element("span", { className: "name" }, element("bdi", {}, name)));
  return Object.assign(made, { title: name, tabIndex: -1 });
}

export async function show() {
  [added, byColony] = [null, true];
  grid.show([], [], { keepsPlace: false });
  await load({ keepsPlace: false });
  grid.moveTo(0, 0);
}

export const refresh = () => load({ keepsPlace: true });

async function load({ keepsPlace }) {
  const { experiment } = place;
  const read = await get("sheet", { experiment, by_colony: byColony });
  // Cells typed meanwhile are on their way, and are newer than what was read.
  if (keepsPlace && stepsWaiting() > 1) return;
  sheet = { ...read, experiment };
  added ??= sheet.headings.length ? [] : STARTER_HEADINGS;
  Object.assign(byId("by-colony"), { checked: sheet.by_colony });
  byId("by-colony-label").hidden = !sheet.has_colonies;
  fill("sheet-notes", ...sheet.notes.map((note) => element("span", {}, note)));
  showPath(sheet);
  showGrid(keepsPlace);
}

function showGrid(keepsPlace) {
  const headings = new Map([...(keepsPlace ? grid.headings : []), ...sheet.headings, ...added].map((each) => [each.toLowerCase(), each]));
  const isWanted = (heading) => sheet.headings.includes(heading) || added.includes(heading);
  grid.show([...headings.values()].filter(isWanted), sheet.rows, { keepsPlace });
}

function showPath({ path, saved_in }) {
  Object.assign(byId("sheet-path"), { textContent: saved_in, title: path });
}

function saveCells(cells) {
  const rows = Map.groupBy(cells, ([row]) => row);
  const changes = [...rows].map(([{ file, position, colony }, its]) => ({
    file,
    position,
    colony,
    cells: Object.fromEntries(its.map(([, heading, text]) => [heading, text])),
  }));
  const { experiment, by_colony } = sheet;
  inTurn(async () => {
    try {
      showPath(await post("write_sheet", { experiment, by_colony, changes }));
      expectMeasuring();
    } catch (error) {
      if (place.experiment === experiment) await refresh();
      throw error;
    }
  });
}

function addColumns(...headings) {
  const isNew = (heading) => !grid.headings.some((each) => each.toLowerCase() === heading.toLowerCase());
  added = [...added, ...headings.filter(isNew)];
  showGrid(true);
  grid.moveTo(0, grid.headings.findIndex((each) => each.toLowerCase() === headings[0].toLowerCase()));
}

async function changeSettings(changes) {
  await post("change_settings", { experiment: place.experiment, changes });
  expectMeasuring();
}

export const actions = {
  fillDown: () => grid.fillDown(),
  undoCells: () => grid.undo(),
  async addColumn() {
    const fields = await ask("column-dialog");
    if (fields) addColumns(fields.heading.trim().replace(/\s+/g, " "));
  },
  async splitNames() {
    const pattern = grid.row ? await askPattern(grid.row.file, sheet.pattern) : null;
    if (pattern === null) return;
    inTurn(async () => {
      await changeSettings({ pattern });
      await show();
      say(pattern ? "Read from the file names. What you type in a cell comes first." : "The file names are no longer read.");
    });
  },
  async series() {
    const { elements } = byId("series-dialog").querySelector("form");
    const times = ["interval_hours", "start_hours"];
    for (const name of times) elements[name].value = sheet[name] ?? "";
    const fields = await ask("series-dialog");
    if (!fields) return;
    if (fields.columns) addColumns("series", "hours");
    inTurn(async () => {
      const changes = Object.fromEntries(times.map((name) => [name, typedNumber(fields[name])]));
      await changeSettings(changes);
      Object.assign(sheet, changes);
    });
  },
};

byId("by-colony").addEventListener("change", ({ target }) => {
  byColony = target.checked;
  inTurn(() => load({ keepsPlace: false }).then(() => grid.moveTo(0, 0)));
});
