// Follows the work behind the page: measuring, and fine-tuning.

import { get, post } from "./api.js";
import { byId, fill, say, table } from "./dom.js";
import { place } from "./place.js";

const EVERY_MS = { busy: 500, idle: 2000 };
const SCORE_NAMES = { colony_dice: "Colony outline (Dice)", boundary_f1: "Ring boundaries (F1)" };

// `numbers_change` is false while all that is being published is a choice of comparison.
export const status = { tables: null, measuring: { parts: [] }, training: {}, numbers_change: true };
let timer;
let asked = 0;

/** Asks now, and from then on. The window hears of each answer as a `status` event. */
export async function followStatus() {
  clearTimeout(timer);
  const turn = ++asked;
  try {
    const latest = await get("status", place.experiment ? { experiment: place.experiment } : {});
    if (turn !== asked) return;
    const isNew = status.tables !== null && latest.tables !== status.tables;
    const hasEnded = status.measuring.busy && !latest.measuring.busy;
    Object.assign(status, latest);
    status.numbers_change ||= !latest.measuring.busy;
    showMeasuring();
    showTraining();
    dispatchEvent(new CustomEvent("status", { detail: { changed: isNew || hasEnded } }));
  } catch (error) {
    if (turn !== asked) return;
    Object.assign(byId("sync"), { textContent: "", className: "" });
    showBehind(error.message);
  }
  timer = setTimeout(followStatus, EVERY_MS[status.measuring.busy ? "busy" : "idle"]);
}

/** After any change that was saved. */
export function expectMeasuring({ keepsNumbers = false } = {}) {
  status.numbers_change = !keepsNumbers || (status.measuring.busy && status.numbers_change);
  Object.assign(status.measuring, { busy: true, fault: null });
  showMeasuring();
  asked++;
  clearTimeout(timer);
  timer = setTimeout(followStatus, EVERY_MS.busy);
}

export function progressText(progress, otherwise) {
  const [label, done, total] = progress ?? [];
  return total > 1 ? `${label}: ${done} of ${total}` : otherwise;
}

function showMeasuring() {
  const { busy, progress, fault } = status.measuring;
  const state = busy ? progressText(progress, "Updating the tables…") : fault ? "Tables are behind" : "Up to date";
  Object.assign(byId("sync"), {
    textContent: place.experiment ? state : "",
    className: busy ? "busy" : fault ? "behind" : "done",
  });
  showBehind(!busy && fault && `Your changes are saved, but the tables are behind. ${fault}`);
}

function showBehind(why) {
  fill("behind-why", why);
  byId("behind").hidden = !why;
}

function showTraining() {
  const { running_s, outcome, fault, lacks } = status.training;
  const running = running_s !== null;
  const clock = `${Math.floor(running_s / 60)}:${String(running_s % 60).padStart(2, "0")}`;
  const canApply = Boolean(outcome) && outcome.model !== status.model;
  let [label, state] = ["Fine-tune…", lacks ?? ""];
  if (running) [label, state] = [`Training, ${clock}`, `Training for ${clock} so far.`];
  else if (fault) [label, state] = ["Training failed…", fault];
  else if (canApply) [label, state] = ["New model ready…", outcome.verdict];
  else if (outcome) state = `${place.experiment} now uses ${outcome.model}. Your corrections stay as they are.`;
  byId("training-button").textContent = label;
  // Written only when it changes, so that a line to type can be selected and copied.
  if (byId("training-state").textContent !== state) fill("training-state", state);
  byId("training-state").className = fault || lacks ? "banner" : "";
  Object.assign(byId("finetune"), { disabled: running || Boolean(lacks), className: outcome ? "" : "primary" });
  Object.assign(byId("apply"), {
    hidden: !canApply,
    className: outcome?.promoted ? "primary" : "",
    textContent: `Apply to ${place.experiment}`,
  });
  const rows = Object.keys(outcome?.before ?? {}).map((name) => [
    SCORE_NAMES[name] ?? name,
    ...[outcome.before, outcome.after].map((scores) => scores[name]?.toFixed(3) ?? "–"),
  ]);
  const header = [`Held-out plates: ${outcome?.held_out_plates}`, "Before", "After"];
  fill("scores", rows.length && table({ header, rows, labels: 1 }));
}

export const statusActions = {
  retry: () => (place.experiment ? post("measure", { experiment: place.experiment }).then(expectMeasuring) : followStatus()),
  training: () => byId("training-dialog").showModal(),
  finetune: () => post("finetune").then(followStatus),
  async apply() {
    byId("training-dialog").close();
    await post("change_settings", { experiment: place.experiment, changes: { model: status.training.outcome.model } });
    say(`Measuring ${place.experiment} with the new model. Your corrections stay.`);
    expectMeasuring();
  },
};
