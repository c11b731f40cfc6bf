// Each whole picture with its numbered dishes, and the scale.

import { get, image, post } from "../api.js";
import { ask, byId, count, element, fill, inTurn, say, showTools, stepsWaiting, typedNumber } from "../dom.js";
import { circlePath, colour, linesPath } from "../ink.js";
import { go, href, place, stay } from "../place.js";
import { expectMeasuring } from "../status.js";
import { Viewer, zoomKeys } from "../viewer.js";

const CLICK_TRAVEL = 6;

const settings = { tool: "look" };
let files = [];
let picture = null;

class WholePicture extends Viewer {
  /** The line whose length is being asked for. */
  asked = null;

  drawOver(ink) {
    for (const outline of picture.deleted) ink.stroke(linesPath([outline]), colour("bad"), 1.5, [6, 6]);
    for (const { outline, centre, number, growth } of picture.vessels) {
      ink.stroke(linesPath(growth), colour("colony"));
      ink.outlined(linesPath([outline]), colour("stroke"), 2);
      const top = Math.max(0, Math.min(...outline.filter((_, i) => i % 2)));
      ink.label(number ?? "measuring…", [centre[0], top], "#1a1d21", { size: 17, shift: [0, 16] });
    }
    if (picture.ruler) {
      const { start_px, end_px, length_mm } = picture.ruler;
      ink.outlined(linesPath([[...start_px, ...end_px]]), colour("spot"), 2.5);
      ink.label(`${length_mm} mm`, start_px.map((at, i) => (at + end_px[i]) / 2), colour("spot"), { shift: [0, -16] });
    }
    const { tool, points } = this.gesture ?? this.asked ?? {};
    if (tool === "ruler") ink.outlined(linesPath([[...points[0], ...points.at(-1)]]), colour("spot"), 2.5);
    if (tool === "add") ink.outlined(draftOfDish(points), "#fff");
  }

  async released(gesture) {
    const { tool, points, travel } = gesture;
    const [from, to] = [points[0], points.at(-1)];
    const isClick = travel < CLICK_TRAVEL;
    if (tool === "look" && isClick) {
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      const { plate } = picture.vessels.find(({ outline }) => context.isPointInPath(linesPath([outline]), ...from)) ?? {};
      if (plate) go(href({ experiment: place.experiment, plate }));
    } else if (tool === "add") {
      mark("add_vessel", { vessel: byId("vessel").value, points: isClick ? [from] : isTraced(points) ? points : [from, to] });
    } else if (tool === "delete") {
      mark("toggle_vessel", { point: from });
    } else if (tool === "ruler") {
      if (isClick) return say("Hold the button down and drag along the ruler.");
      this.asked = gesture;
      const fields = await ask("ruler-dialog");
      this.asked = null;
      this.redraw();
      const line = fields && { start_px: from, end_px: to, length_mm: typedNumber(fields.length) };
      if (line) mark("set_ruler", { line, for_all: Boolean(fields.all) });
    }
  }
}

const viewer = new WholePicture(byId("picture"), settings);
const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** Whether a stroke goes round a dish, as opposed to across it. */
const isTraced = (points) => points.some((point) => apart(point, points[0]) > 1.3 * apart(points[0], points.at(-1)));

function draftOfDish(points) {
  const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
  const path = linesPath([points.flat()]);
  if (isTraced(points)) return path;
  if (byId("vessel").value === "square") path.rect(x0, y0, x1 - x0, y1 - y0);
  else path.addPath(circlePath([(x0 + x1) / 2, (y0 + y1) / 2, apart([x0, y0], [x1, y1]) / 2]));
  return path;
}

export async function show() {
  picture = null;
  viewer.show(null);
  byId("picture-filter").value = "";
  change({ tool: "look" });
  await refresh();
}

export async function refresh() {
  const listed = await get("pictures", { experiment: place.experiment });
  files = listed.files;
  showSettings(listed);
  await open(files.some(({ file }) => file === place.file) ? place.file : files[0]?.file);
  showList();
}

export function change(changes) {
  showTools("pictures", Object.assign(settings, changes));
}

const breakable = (name) => name.replace(/[_/]/g, "$&\u200b");

function showList() {
  const words = byId("picture-filter").value.toLowerCase().split(/\s+/);
  const options = files
    .filter(({ file }) => words.every((word) => file.toLowerCase().includes(word)))
    .map(({ file, dishes }) => {
      const text = dishes === 1 ? file : `${file} (${dishes ? count(dishes, "dish", "dishes") : "no dish"})`;
      return element("option", { value: file, title: text, className: dishes ? "" : "rejected" }, breakable(text));
    });
  byId("picture-list").replaceChildren(...options);
  byId("picture-list").value = place.file;
}

function showSettings({ dish_mm, colonies, ignore_dpi_tag, scales }) {
  for (const [id, value] of Object.entries({ "dish-mm": dish_mm, "expected-colonies": colonies })) {
    if (document.activeElement !== byId(id)) byId(id).value = value ?? "";
  }
  byId("ignore-tag").checked = ignore_dpi_tag;
  const line = ({ plates, words }) => element("li", {}, element("strong", {}, count(plates, "plate")), `: ${words}`);
  byId("scale-sources").replaceChildren(...scales.map(line));
}

async function open(file) {
  byId("picture-title").textContent = file ?? "No pictures have been measured yet";
  if (!file) return;
  stay({ file });
  await display(await get("picture", { experiment: place.experiment, file }));
}

async function display(next) {
  const query = { experiment: place.experiment, file: next.file, key: next.key };
  const isSame = next.key === picture?.key;
  const pixels = next.size && (isSame ? viewer.image : await image("picture_pixels", query));
  if (!isSame) viewer.fit();
  picture = next;
  viewer.show(pixels, next.size, (window) => image("picture_detail", { ...query, ...window }));
  fill("picture-fault", next.fault);
  fill("picture-scale", next.scale);
  byId("remove-ruler").hidden = !next.ruler;
}

function mark(name, details) {
  const { file, key } = picture;
  inTurn(async () => {
    const { message, ...marked } = await post(name, { experiment: place.experiment, file, key, ...details });
    expectMeasuring();
    say(message);
    if (details.for_all) byId("dish-mm").value = "";
    if (picture?.file === file) await display(marked);
  });
}

function saveSettings(changes) {
  inTurn(async () => {
    await post("change_settings", { experiment: place.experiment, changes: changes() });
    expectMeasuring();
    say("Saved. The numbers follow in a moment.");
  });
}

export const actions = { removeRuler: () => mark("set_ruler", { line: null }) };
export const keys = zoomKeys(viewer);

byId("picture-filter").addEventListener("input", showList);
// Holding an arrow key down passes over pictures without loading each.
byId("picture-list").addEventListener("change", ({ target }) => stepsWaiting() < 2 && inTurn(() => open(target.value)));
byId("vessel").addEventListener("change", () => change({ tool: "add" }));
byId("ignore-tag").addEventListener("change", ({ target }) => saveSettings(() => ({ ignore_dpi_tag: target.checked })));
byId("scale-form").addEventListener("submit", (event) => {
  event.preventDefault();
  saveSettings(() => ({ dish_mm: typedNumber(byId("dish-mm").value.replace(/mm\s*$/, "")) }));
});
byId("colonies-form").addEventListener("submit", (event) => {
  event.preventDefault();
  saveSettings(() => ({ colonies: typedNumber(byId("expected-colonies").value) }));
});
