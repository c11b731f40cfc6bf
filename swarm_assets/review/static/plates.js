// The open experiment's plates. Their order is the server's at first, and then stays put.

import { address, get } from "./api.js";
import { byId, element } from "./dom.js";
import { place } from "./place.js";

export const STATES = {
  unchecked: "Not checked",
  doubtful: "Doubtful",
  edited: "Corrected",
  accepted: "Accepted",
  excluded: "Excluded",
  arriving: "Just measured",
};

export const nameOf = ({ file, place }) => (place ? `${file}, ${place}` : file);

export const thumbnail = ({ id, key }) => element("img", { alt: "", src: address("thumbnail", { plate: id, key }) });

export const plates = {
  experiment: null,
  entries: new Map(),

  async load() {
    const { experiment } = place;
    const { plates: entries, ...summary } = await get("plates", { experiment });
    const fresh = new Map(entries.map((entry) => [entry.id, entry]));
    if (experiment !== this.experiment) byId("filter").value = "";
    const known = [...this.entries.keys()].filter((id) => fresh.has(id));
    this.entries = new Map([...known.map((id) => [id, fresh.get(id)]), ...fresh]);
    Object.assign(this, { experiment, ...summary });
  },

  /** Takes in how a plate stands after an edit. */
  update({ id, state, note, done, flags }) {
    if (this.entries.has(id)) Object.assign(this.entries.get(id), { state, note, done, flags });
  },

  /** Those that the search box lets through. */
  get shown() {
    // "dish 4" is one term, and does not find dish 41.
    const terms = byId("filter").value.toLowerCase().match(/(dish|frame) \d+|[^\s,]+/g) ?? [];
    const words = terms.map((term) => (term.includes(" ") ? `${term},` : term));
    return [...this.entries.values()].filter((entry) => {
      const text = `${nameOf(entry)}, ${STATES[entry.state]} ${entry.note}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
  },

  neighbour(id, step) {
    const { shown } = this;
    return shown[shown.findIndex((entry) => entry.id === id) + step]?.id;
  },

  /** The next plate that is not done, going round to the top. */
  nextToDo(id) {
    const { shown } = this;
    const at = shown.findIndex((entry) => entry.id === id);
    return [...shown.slice(at + 1), ...shown.slice(0, Math.max(at, 0))].find((entry) => !entry.done)?.id;
  },
};
