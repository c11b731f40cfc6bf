// The verdicts on one set of Raman spectra.

import { get } from "../api.js";
import { byId, fill, inTurn, table } from "../dom.js";
import { place } from "../place.js";
import { progressText } from "../status.js";

let wasBusy = false;

export async function show() {
  const { busy, progress, fault, tables } = await get("verdicts", { dataset: place.dataset });
  wasBusy = busy;
  byId("spectra-title").textContent = place.dataset;
  fill("spectra-state", busy ? progressText(progress, "Reading the spectra…") : fault);
  byId("spectra-state").className = busy ? "soft" : "banner fault";
  fill("verdicts", ...(busy ? [] : tables.map(table)));
}

export const refresh = show;
export const onStatus = () => wasBusy && inTurn(() => place.dataset && show());
