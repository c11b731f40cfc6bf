// The experiments and sets of spectra that there are, and the place to drop new ones.

import { get, post } from "../api.js";
import { byId, count, element, inTurn, say } from "../dom.js";
import { href } from "../place.js";
import { thumbnail } from "../plates.js";

let isMeasuring = false;

export async function show() {
  const { experiments, datasets, has_raman_model } = await get("overview");
  isMeasuring = experiments.some(({ is_measuring }) => is_measuring);
  byId("demo-offer").hidden = Boolean(experiments.length);
  byId("experiments-heading").hidden = !experiments.length;
  byId("experiments").replaceChildren(...experiments.map(experimentCard));
  byId("datasets").replaceChildren(...datasets.map(datasetCard));
  byId("spectra-hint").textContent = has_raman_model
    ? "Drop spectra here to identify them."
    : "First drop a folder of known samples here, with a subfolder for each species. Then drop spectra to identify.";
}

export const refresh = show;
export const onStatus = () => isMeasuring && inTurn(show);

function card(to, name, counts, [state, words], ...pictures) {
  const text = element("div", {}, element("strong", {}, name), element("p", { className: "soft" }, counts));
  const chip = element("span", { className: "chip", dataset: { state } }, words);
  return element("li", {}, element("a", { className: "card", href: href(to) }, text, ...pictures, chip));
}

function experimentCard(experiment) {
  const { name, plates, accepted, rejected, examples } = experiment;
  const counts = [count(plates, "plate"), accepted && `${accepted} accepted`, rejected && `${count(rejected, "picture")} with no plate`];
  const strip = element("div", { className: "strip" }, ...examples.map(thumbnail));
  const made = card({ experiment: name }, name, counts.filter(Boolean).join(" · "), stateOf(experiment), strip);
  Object.assign(made.dataset, { drop: "scans", experiment: name });
  return made;
}

function stateOf({ is_measuring, is_behind, fault, plates, doubtful, unscaled, has_conditions }) {
  if (is_measuring) return ["edited", "Measuring…"];
  if (fault) return ["excluded", fault];
  if (is_behind) return ["edited", "Changed: open to update"];
  if (!plates) return ["excluded", "No plates found"];
  if (unscaled) return ["doubtful", "Needs a scale"];
  if (doubtful) return ["doubtful", `${doubtful} to check`];
  return has_conditions ? ["accepted", "Results ready"] : ["doubtful", "Needs conditions"];
}

function datasetCard({ name, samples, doubtful }) {
  const state = doubtful ? ["doubtful", `${doubtful} to check`] : ["accepted", "Verdicts ready"];
  return card({ dataset: name }, name, count(samples, "sample"), state);
}

export const actions = {
  demo: () =>
    inTurn(async () => {
      say("Drawing twelve plates…");
      location.assign(`/demo/${href(await post("make_demo"))}`);
    }),
};
