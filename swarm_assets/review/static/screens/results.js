// The comparison: its choices, figures, tables and downloads.

import { address, answered, get, post } from "../api.js";
import { byId, count, element, fill, inTurn, table, typedNumber } from "../dom.js";
import { go, href, link, place } from "../place.js";
import { expectMeasuring, status } from "../status.js";

const FIGURE_FORMATS = { svg: "SVG", pdf: "PDF", png: "PNG" };
const TABLE_FORMATS = { xlsx: "Excel", csv: "CSV (long format)" };

const { elements } = byId("choices");
let choices = null;
let drawing = 0;

export async function show() {
  choices = null;
  for (const id of ["figures", "tables", "downloads"]) fill(id);
  await refresh();
}

export async function refresh() {
  display(await post("results", { experiment: place.experiment, choices }));
}

export function onStatus() {
  byId("results").classList.toggle("stale", Boolean(status.measuring.busy) && status.numbers_change);
}

function display(results) {
  const { options, fault, tables, notes, figures } = results;
  choices = results.choices;
  for (const [name, offered] of Object.entries(options)) {
    elements[name].replaceChildren(...offered.map(([value, words]) => new Option(words, value)));
  }
  for (const [name, value] of Object.entries(choices)) {
    elements[name][typeof value === "boolean" ? "checked" : "value"] = value ?? "";
  }
  elements.percent_of_control.disabled = !choices.control;
  byId("at-hours").hidden = !results.has_series;
  const advice = options.by.length < 2 && element("span", {}, "To compare groups, ", link({ screen: "conditions" }, "name the conditions"), ".");
  const leftOut = results.held_back && `${count(results.held_back, "doubtful plate is", "doubtful plates are")} left out until accepted. `;
  fill("results-fault", fault, advice, leftOut && element("span", {}, leftOut, link({ screen: "plates" }, "Check the plates")));
  fill("tables", ...tables.map(table), ...notes.map((note) => element("p", { className: "soft" }, note)));
  const query = { experiment: place.experiment, choices: JSON.stringify(choices) };
  fill("downloads", ...(fault ? [] : [...figures.map((name) => downloads(query, name)), downloads(query)]));
  drawFigures(query, figures);
}

/** Figures take longer than tables, so nothing waits for them. */
async function drawFigures(query, names) {
  const turn = ++drawing;
  byId("figures").ariaBusy = true;
  try {
    const drawn = await Promise.all(names.map((name) => get("figure", { ...query, name })));
    if (turn === drawing) fill("figures", ...drawn.map(figure));
  } finally {
    if (turn === drawing) byId("figures").ariaBusy = false;
  }
}

function figure({ svg, caption }) {
  const drawn = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  for (const dot of drawn.querySelectorAll("[data-plate]")) {
    const open = () => go(href({ experiment: place.experiment, plate: dot.dataset.plate }));
    Object.assign(dot, { role: "link", tabIndex: 0, onclick: open, onkeydown: ({ key }) => key === "Enter" && open() });
  }
  return element("figure", {}, drawn, element("figcaption", { className: "soft" }, caption));
}

function downloads(query, name) {
  const button = ([kind, words]) => element("button", { type: "button", onclick: () => inTurn(() => save(query, name, kind)) }, words);
  const buttons = Object.entries(name ? FIGURE_FORMATS : TABLE_FORMATS).map(button);
  const legend = element("legend", {}, { groups: "Figure", growth: "Growth curves" }[name] ?? "Numbers");
  return element("fieldset", { className: "group" }, legend, ...buttons);
}

async function save(query, name, kind) {
  if (byId("results").classList.contains("stale")) throw new Error("The tables are being updated. Download in a moment.");
  // What is downloaded is what `swarm compare` and the report then show.
  await post("results", { experiment: place.experiment, choices, save: true });
  expectMeasuring({ keepsNumbers: true });
  const response = await answered(address("download", { ...query, name: name ?? "groups", kind }));
  const words = [place.experiment, name === "growth" ? "growth" : choices.measure, choices.by && `by ${choices.by}`];
  const saved = element("a", { href: URL.createObjectURL(await response.blob()), download: `${words.filter(Boolean).join(" ")}.${kind}` });
  saved.click();
  setTimeout(() => URL.revokeObjectURL(saved.href), 60_000);
}

byId("choices").addEventListener("submit", (event) => event.preventDefault());
byId("choices").addEventListener("change", ({ target }) => {
  const { name, type, checked, value } = target;
  inTurn(async () => {
    const chosen = type === "checkbox" ? checked : name === "at_hours" ? typedNumber(value) : value;
    const changed = { ...choices, [name]: chosen, ...(name === "by" && { control: "" }) };
    display(await post("results", { experiment: place.experiment, choices: changed, save: true }));
    expectMeasuring({ keepsNumbers: true });
  });
});
