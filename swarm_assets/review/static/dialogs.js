import { byId, element } from "./dom.js";
import { Ink, colour, linesPath } from "./ink.js";

const MASK_NAMES = {
  model: "The model's",
  threshold: "By brightness",
  texture: "By texture",
  rings: "To the last boundary",
  full: "The whole plate",
  empty: "Nothing grew",
};
const SCORE_NAMES = { colony_dice: "Colony outline (Dice)", boundary_f1: "Ring boundaries (F1)" };
const PREVIEW_SIZE = 512;

export function showMasks(masks, { image, shapes }, onChoose) {
  const buttons = masks.map(({ name, lines, area }, index) => {
    const canvas = element("canvas", { width: PREVIEW_SIZE, height: PREVIEW_SIZE });
    const ink = new Ink(canvas.getContext("2d"), new DOMMatrix().scale(PREVIEW_SIZE / shapes.size[0]));
    ink.picture(image, shapes.size);
    ink.tint(linesPath(lines), colour("colony"), 0.14);
    ink.stroke(linesPath(lines), colour("colony"), 3);
    const onclick = () => {
      byId("masks-dialog").close();
      onChoose(name);
    };
    const key = element("kbd", {}, index + 1);
    const button = element("button", { onclick }, canvas, `${MASK_NAMES[name]}, ${area}`, key);
    button.dataset.key = index + 1;
    return button;
  });
  byId("masks").replaceChildren(...buttons);
  byId("masks-dialog").showModal();
}

export function showTraining({ running_s, outcome, fault }, experiment, modelInUse) {
  const running = running_s !== undefined;
  const clock = `${Math.floor(running_s / 60)}:${String(running_s % 60).padStart(2, "0")}`;
  const canApply = Boolean(outcome) && outcome.model !== modelInUse;
  let label = "Fine-tune…";
  let state = "";
  if (running) [label, state] = [`Training, ${clock}`, `Training for ${clock} so far.`];
  else if (fault) [label, state] = ["Training failed…", fault];
  else if (canApply) [label, state] = ["New model ready…", outcome.verdict];
  else if (outcome) state = `${experiment} now uses ${outcome.model}. Your corrections stay as they are.`;
  byId("training-button").textContent = label;
  Object.assign(byId("training-state"), { textContent: state, className: fault ? "fault" : "" });
  Object.assign(byId("finetune"), { disabled: running, className: outcome ? "" : "primary" });
  Object.assign(byId("apply"), {
    hidden: !canApply,
    className: outcome?.promoted ? "primary" : "",
    textContent: `Apply to ${experiment}`,
  });
  const scores = Object.keys(outcome?.before ?? {});
  byId("scores").hidden = !scores.length;
  if (!scores.length) return;
  const row = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  byId("scores").replaceChildren(
    row("th", `Held-out plates: ${outcome.held_out_plates}`, "Before", "After"),
    ...scores.map((name) =>
      row("td", SCORE_NAMES[name] ?? name, outcome.before[name].toFixed(3), outcome.after[name].toFixed(3)),
    ),
  );
}
