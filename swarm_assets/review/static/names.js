// Makes a name pattern, such as {strain}_*_{day}, from clicks on one file's name.

import { get, post } from "./api.js";
import { ask, byId, element, fill, table } from "./dom.js";
import { place } from "./place.js";

/** Gives the pattern, "" if no part was named, or null if it is cancelled. */
export async function askPattern(file, present) {
  const { words } = await get("name_words", { file });
  const parts = words.map(([gap, text]) => ({
    gap,
    text,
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

/**
 * Each word that is not named gets a star. Only a name's last stars merge, to fit any number of
 * words: the earlier ones hold the named parts in place.
 */
function patternOf(parts) {
  const headings = parts.map(({ input }) => (input.hidden ? "" : input.value.replace(/[{}*/]/g, "").trim()));
  if (!headings.some(Boolean)) return "";
  const pattern = parts.map(({ gap, text }, at) => gap + (headings[at] ? `{${headings[at]}}` : text.replace(/[^_ -]+/g, "*"))).join("");
  return pattern.replace(/\*([_ -]+\*)+(?![^/]*\*)/g, "*").replace(/^(\*\/)+/, "");
}
