// The list of plates. Its order is the server's at first, and then stays put under the reviewer.

import { address } from "./api.js";
import { byId, element } from "./dom.js";

export const STATES = {
  unchecked: "Not checked",
  doubtful: "Doubtful",
  edited: "Corrected",
  accepted: "Accepted",
  excluded: "Excluded",
};

export const nameOf = ({ file, place }) => (place ? `${file}, ${place}` : file);

export class Queue {
  #entries = new Map();
  #rows = new Map();
  #currentId = null;

  constructor(onChoose) {
    this.onChoose = onChoose;
    byId("filter").addEventListener("input", () => this.#filter());
  }

  get(id) {
    return this.#entries.get(id);
  }

  /** Plates that are listed already keep their places. */
  fill(entries) {
    const wanted = new Set(entries.map((entry) => entry.id));
    for (const [id, row] of this.#rows) {
      if (wanted.has(id)) continue;
      row.remove();
      this.#rows.delete(id);
      this.#entries.delete(id);
    }
    for (const entry of entries) this.#put(entry);
    this.#filter();
    this.#count();
  }

  /** Makes `plate` the current one, and shows its state. */
  point({ id, state, note, done }) {
    this.#put({ ...this.get(id), state, note, done });
    this.#rows.get(this.#currentId)?.removeAttribute("aria-current");
    const row = this.#rows.get(id);
    row.setAttribute("aria-current", "true");
    if (id !== this.#currentId) row.scrollIntoView({ block: "nearest" });
    this.#currentId = id;
    this.#count();
  }

  neighbour(step) {
    const ids = this.#shownIds();
    return ids[ids.indexOf(this.#currentId) + step];
  }

  /** The next plate that is not done, going round to the top. */
  nextToDo() {
    const ids = this.#shownIds();
    const at = ids.indexOf(this.#currentId);
    const others = [...ids.slice(at + 1), ...ids.slice(0, Math.max(at, 0))];
    return others.find((id) => !this.get(id).done);
  }

  #shownIds() {
    return [...this.#rows.keys()].filter((id) => !this.#rows.get(id).hidden);
  }

  #put(entry) {
    const { id, state, note } = entry;
    if (JSON.stringify(entry) === JSON.stringify(this.get(id))) return;
    if (!this.#rows.has(id)) {
      const words = element("div", {}, element("p"), element("p"));
      const image = element("img", { loading: "lazy", alt: "" });
      const row = element("li", { onclick: () => this.onChoose(id) }, image, words);
      this.#rows.set(id, byId("queue").appendChild(row));
    }
    const row = this.#rows.get(id);
    const [name, standing] = row.querySelectorAll("p");
    if (entry.thumbnail_key !== this.get(id)?.thumbnail_key) {
      row.firstChild.src = address("thumbnail", { plate: id, key: entry.thumbnail_key });
    }
    name.replaceChildren(...nameOf(entry).split(/(?<=[_/])/).flatMap((word) => [word, element("wbr")]));
    standing.textContent = { unchecked: "", doubtful: note }[state] ?? STATES[state];
    row.title = note;
    row.dataset.state = state;
    this.#entries.set(id, entry);
  }

  #filter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    for (const [id, entry] of this.#entries) {
      const text = `${nameOf(entry)} ${STATES[entry.state]} ${entry.note}`.toLowerCase();
      this.#rows.get(id).hidden = !words.every((word) => text.includes(word));
    }
  }

  #count() {
    const entries = [...this.#entries.values()];
    const done = entries.filter((entry) => entry.done).length;
    const doubtful = entries.filter((entry) => entry.state === "doubtful").length;
    Object.assign(byId("progress"), { max: entries.length || 1, value: done });
    byId("tally").textContent = `${done} of ${entries.length} done${doubtful ? `, ${doubtful} doubtful` : ""}`;
  }
}
