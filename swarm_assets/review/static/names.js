// Makes a name pattern, such as {strain}_*_{day}, from clicks on one file's name.

import { post } from "./api.js";
import { ask, byId, element, fill, table } from "./dom.js";
import { place } from "./place.js";

// A date stays whole, and so does a number with its unit.
const PART = /\d{4}[-_]\d\d[-_]\d\d|\d[\d.,]*[_ -](?:[mµunp]?M|[mµun]g|h|min)(?![^_ /-])|[^_ /-]+/g;

/** Gives the pattern, "" if no part was named, or null if it is cancelled. */
export async function askPattern(file, present) {
  const stem = file.replace(/\.[^./]+$/, "");
  const parts = [...stem.matchAll(PART)].map(({ 0: text, index }, at, all) => ({
    text,
    gap: stem.slice(at && all[at - 1].index + all[at - 1][0].length, index),
    input: element("input", { hidden: true, size: 10, maxLength: 40, placeholder: "such as strain", ariaLabel: `What is ${text}?` }),
  }));
  let asked = 0;

  async function preview() {
    const [pattern, turn] = [patternOf(parts), ++asked];
    const tried = pattern && (await post("try_pattern", { experiment: place.experiment, pattern }).catch(({ message }) => message));
    if (turn === asked) fill("name-preview", typeof tried === "string" ? tried : table(tried));
  }

  const chips = parts.map(({ text, input }) => {
    const onclick = () => {
      input.hidden = !input.hidden;
      button.ariaPressed = !input.hidden;
      input.focus();
      preview();
    };
    const button = element("button", { type: "button", ariaPressed: false, onclick }, text);
    input.oninput = preview;
    input.setAttribute("list", "usual-columns");
    return element("div", {}, button, input);
  });
  byId("name-parts").replaceChildren(...chips);
  fill("name-preview");
  fill("name-pattern", present && `This replaces the present pattern, ${present}`);
  return (await ask("names-dialog")) && patternOf(parts);
}

/** Parts that are not named may be anything, and several of them together any number of words. */
function patternOf(parts) {
  const headings = parts.map(({ input }) => (input.hidden ? "" : input.value.replace(/[{}*/]/g, "").trim()));
  if (!headings.some(Boolean)) return "";
  const pattern = parts.map(({ gap }, at) => gap + (headings[at] ? `{${headings[at]}}` : "*")).join("");
  return pattern.replace(/\*([_ -]+\*)+/g, "*").replace(/^(\*\/)+/, "");
}
