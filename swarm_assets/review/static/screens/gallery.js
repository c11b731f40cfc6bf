// All plates, a screenful at a time. Only what is on the screen can be accepted.

import { address, post } from "../api.js";
import { ask, byId, count, element, fill, inTurn, say } from "../dom.js";
import { go, href, link, place } from "../place.js";
import { STATES, nameOf, plates, thumbnail } from "../plates.js";
import { expectMeasuring, status } from "../status.js";

const LEAST_TILE_WIDTH = 168;
const CAPTION_HEIGHT = 42;
const GAP = 10;

const ticks = new Map();
let first = 0;
let perPage = 1;
let onScreen = [];
let arrived = 0;

// A flagged plate is accepted only on purpose, and a corrected one when its picture is new.
const canAccept = ({ state, is_stale, has_failed }) =>
  !is_stale && !has_failed && ["unchecked", "doubtful", "edited"].includes(state);
const isTicked = (entry) => canAccept(entry) && (ticks.get(entry.id) ?? !entry.flags);

export async function show() {
  if (plates.experiment !== place.experiment) {
    first = 0;
    plates.entries.clear();
    draw();
  }
  await refresh();
}

export async function refresh() {
  await plates.load();
  draw();
}

export function onStatus() {
  if (status.measuring.parts.length !== arrived || !onScreen.length) draw();
}

/** Plates that are measured but not yet in the tables come first. */
function entries() {
  const parts = (plates.experiment === place.experiment && status.measuring.parts) || [];
  const arrivals = parts.filter(({ id }) => !plates.entries.has(id) && id.startsWith(`${place.experiment}/`));
  arrived = parts.length;
  return [...arrivals.reverse().map((part) => ({ ...part, state: "arriving", note: "" })), ...plates.shown];
}

function draw() {
  const gallery = byId("gallery");
  if (!gallery.checkVisibility()) return;
  drawNextSteps();
  const all = entries();
  const [width, height] = [gallery.clientWidth + GAP, gallery.clientHeight + GAP];
  const rows = Math.max(1, Math.floor(height / (LEAST_TILE_WIDTH + CAPTION_HEIGHT + GAP)));
  const side = Math.min(240, height / rows - CAPTION_HEIGHT - GAP);
  const columns = Math.max(1, Math.floor(width / (side + GAP)));
  gallery.style.setProperty("--side", `${side}px`);
  perPage = rows * columns;
  first = perPage * Math.floor(Math.max(0, Math.min(first, all.length - 1)) / perPage);
  onScreen = all.slice(first, first + perPage);

  const focused = [...gallery.querySelectorAll("a, input")].indexOf(document.activeElement);
  gallery.replaceChildren(...(all.length ? onScreen.map(tile) : [element("li", { className: "empty" }, emptyText())]));
  gallery.querySelectorAll("a, input")[focused]?.focus();
  byId("page").textContent = all.length ? `${first + 1}–${first + onScreen.length} of ${all.length}` : "";
  drawCounts();
}

function emptyText() {
  if (plates.entries.size) return "No plate matches.";
  return status.measuring.busy ? "Measuring. Plates appear here as they are ready." : "No plates yet.";
}

function tile(entry) {
  const { id, state, note, area, flags } = entry;
  const name = nameOf(entry);
  const standing = { unchecked: "", doubtful: note }[state] ?? (flags ? `${STATES[state]}, but ${flags}` : STATES[state]);
  const picture = entry.preview ? element("img", { alt: "", src: address("preview", { key: entry.preview }) }) : thumbnail(entry);
  const parts = [
    picture,
    element("span", { className: "name" }, element("bdi", {}, name)),
    element("span", { className: "standing" }, [area, standing].filter(Boolean).join(" · ")),
  ];
  const face = state === "arriving" ? element("div", {}, ...parts) : link({ plate: id }, ...parts);
  const onchange = ({ target }) => (ticks.set(id, target.checked), drawCounts());
  const tick = element("input", { type: "checkbox", checked: isTicked(entry), ariaLabel: `Accept ${name}`, onchange });
  return element("li", { title: `${name}\n${note}`.trim(), dataset: { state } }, face, ...(canAccept(entry) ? [tick] : []));
}

function drawCounts() {
  const all = [...plates.entries.values()];
  const doubtful = all.filter(({ flags, done }) => flags && !done).length;
  const done = all.filter((entry) => entry.done).length;
  byId("tally").textContent = all.length ? `${done} of ${all.length} done${doubtful ? `, ${doubtful} doubtful` : ""}` : "";
  const ticked = onScreen.filter(isTicked).length;
  byId("accept-ticked").textContent = `Accept ${ticked} ticked`;
  byId("accept-ticked").parentElement.disabled = !ticked;
}

function drawNextSteps() {
  const { unscaled, rejected, advice } = plates.experiment === place.experiment ? plates : {};
  const step = (text, words) => element("span", {}, `${text} `, link({ screen: "pictures" }, words));
  fill(
    "next-steps",
    unscaled && step(`${count(unscaled, "plate has", "plates have")} no scale, so sizes are in pixels.`, "Set the scale"),
    rejected && step(`${count(rejected, "picture")} gave no plate.`, "See why"),
    advice && element("span", {}, `${advice} `, element("button", { dataset: { do: "useDefault" } }, "Measure again…")),
  );
}

function turn(pages) {
  first += pages * perPage;
  draw();
}

export const actions = {
  earlier: () => turn(-1),
  later: () => turn(1),
  async useDefault() {
    if (!(await ask("default-dialog"))) return;
    await post("change_settings", { experiment: place.experiment, changes: { model: plates.default_model } });
    expectMeasuring();
  },
  acceptTicked() {
    const chosen = onScreen.filter(isTicked);
    const seen = Object.fromEntries(chosen.map(({ id, key }) => [id, key]));
    chosen.forEach(({ id }) => plates.update({ id, state: "accepted", note: "", done: true }));
    turn(byId("filter").value ? 0 : 1);
    inTurn(async () => {
      try {
        const { changed } = await post("accept_plates", { seen });
        const left = changed ? ` ${count(changed, "plate has", "plates have")} changed since: look again.` : "";
        say(`Accepted ${count(chosen.length - changed, "plate")}.${left}`, { fault: Boolean(changed) });
        expectMeasuring();
      } finally {
        await refresh();
      }
    });
  },
};
export const keys = { ArrowLeft: actions.earlier, ArrowRight: actions.later };

byId("filter").addEventListener("input", () => ((first = 0), draw()));
byId("filter").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || !plates.shown.length) return;
  target.blur();
  go(href({ experiment: place.experiment, plate: plates.shown[0].id }));
});
new ResizeObserver(() => requestAnimationFrame(draw)).observe(byId("gallery"));
