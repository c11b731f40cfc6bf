// A grid of text cells that works as a spreadsheet's does. Only the rows in view are drawn.

import { byId, element, say } from "./dom.js";

const ROW_HEIGHT = 48;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [1, 0] };

const range = (one, other) => Array.from({ length: Math.abs(one - other) + 1 }, (_, i) => Math.min(one, other) + i);

/** The rows of cells in text copied from a spreadsheet, which quotes a cell with a tab or a line break. */
function parseBlock(text) {
  const rows = [[]];
  const cell = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/gy;
  for (const [, quoted, plain, end] of text.replace(/\r\n?/g, "\n").replace(/\n$/, "").matchAll(cell)) {
    rows.at(-1).push((plain ?? quoted.replaceAll('""', '"')).replace(/\s+/g, " ").trim());
    if (!end) break;
    if (end === "\n") rows.push([]);
  }
  return rows;
}

export class Grid {
  headings = [];
  rows = [];
  #at = [0, 0];
  #anchor = [0, 0];
  #undo = [];
  #isTyping = false;
  #input = byId("cell");

  /** A row has `cells` by heading. `label(row)` draws its first cell; `onChange` gets [row, heading, text]s. */
  constructor({ label, onChange }) {
    Object.assign(this, { label, onChange });
    const input = this.#input;
    byId("grid").addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(byId("grid"));
    byId("grid-rows").addEventListener("mousedown", (event) => this.#point(event, event.shiftKey));
    byId("grid-rows").addEventListener("mousemove", (event) => event.buttons === 1 && this.#point(event, true));
    input.addEventListener("keydown", (event) => this.#key(event));
    input.addEventListener("input", () => (this.#isTyping = true));
    input.addEventListener("click", () => (this.#isTyping = true));
    input.addEventListener("blur", () => this.#commit());
    input.addEventListener("paste", (event) => this.#paste(event));
    input.addEventListener("copy", (event) => this.#copy(event));
  }

  get row() {
    return this.rows[this.#at[0]];
  }

  /** With `keepsPlace`, they are the same rows read again, and a cell being typed in is left alone. */
  show(headings, rows, { keepsPlace }) {
    if (!keepsPlace || rows.length !== this.rows.length) {
      this.#commit();
      [this.#at, this.#anchor, this.#undo] = [[0, 0], [0, 0], []];
      byId("grid").scrollTo(0, 0);
    }
    const heading = this.headings[this.#at[1]];
    this.#at[1] = Math.max(0, headings.indexOf(heading));
    if (this.#anchor[1] >= headings.length) this.#anchor[1] = this.#at[1];
    Object.assign(this, { headings, rows });
    byId("grid").style.setProperty("--columns", headings.length);
    byId("grid-head").replaceChildren(...["Plate", ...headings].map((text) => element("div", { title: text }, text)));
    byId("grid-body").style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#input.hidden = !rows.length;
    this.#showCell();
  }

  moveTo(row, column, { extend = false } = {}) {
    this.#commit();
    const within = (at, length) => Math.max(0, Math.min(length - 1, at));
    this.#at = [within(row, this.rows.length), within(column, this.headings.length)];
    if (!extend) this.#anchor = [...this.#at];
    this.#input.focus({ preventScroll: true });
    this.#showCell();
    this.#input.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** The top cell goes into those selected or, with one row selected, into the empty ones below. */
  fillDown() {
    this.#commit();
    const [[top, ...below], columns] = this.#selection();
    this.#change(
      columns.flatMap((column) => {
        const end = this.rows.findIndex((_, row) => row > top && this.#text(row, column));
        const rows = below.length ? below : range(top, (end < 0 ? this.rows.length : end) - 1);
        return rows.map((row) => [row, column, this.#text(top, column)]);
      }),
    );
  }

  undo() {
    this.#commit();
    this.#apply(this.#undo.pop() ?? []);
  }

  draw() {
    const { scrollTop, clientHeight } = byId("grid");
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const [rows, columns] = this.#selection();
    const drawn = this.rows.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1).map((each, index) => {
      const row = first + index;
      const isSelected = rows[0] <= row && row <= rows.at(-1);
      const cells = this.headings.map((_, column) => {
        const className = isSelected && columns.includes(column) ? "selected" : "";
        return element("div", { className, dataset: { row, column } }, this.#text(row, column));
      });
      return element("div", {}, (each.label ??= this.label(each)), ...cells);
    });
    byId("grid-rows").style.top = `${first * ROW_HEIGHT}px`;
    byId("grid-rows").replaceChildren(...drawn);
  }

  #text(row, column) {
    const { cells } = this.rows[row];
    return Object.hasOwn(cells, this.headings[column]) ? cells[this.headings[column]] : "";
  }

  #selection() {
    return [0, 1].map((axis) => range(this.#anchor[axis], this.#at[axis]));
  }

  #fill(text) {
    const [rows, columns] = this.#selection();
    this.#change(rows.flatMap((row) => columns.map((column) => [row, column, text])));
  }

  #showCell() {
    const [input, [row, column]] = [this.#input, this.#at];
    byId("undo-cells").disabled = !this.#undo.length;
    this.draw();
    if (!this.row) return;
    input.style.setProperty("--row", row);
    input.style.setProperty("--column", column);
    input.ariaLabel = `${this.headings[column]} of ${this.row.name}`;
    if (this.#isTyping) return;
    input.value = this.#text(row, column);
    input.setSelectionRange(0, input.value.length);
  }

  #commit() {
    if (!this.#isTyping) return;
    this.#isTyping = false;
    this.#change([[...this.#at, this.#input.value.trim()]]);
  }

  #change(cells) {
    const changed = cells.filter(([row, column, text]) => text !== this.#text(row, column));
    if (changed.length) this.#undo.push(changed.map(([row, column]) => [row, this.headings[column], this.#text(row, column)]));
    this.#apply(changed.map(([row, column, text]) => [row, this.headings[column], text]));
  }

  #apply(cells) {
    for (const [row, heading, text] of cells) this.rows[row].cells[heading] = text;
    this.#showCell();
    if (cells.length) this.onChange(cells.map(([row, heading, text]) => [this.rows[row], heading, text]));
  }

  #point(event, extend) {
    const { row, column } = event.target.dataset;
    if (row === undefined) return;
    event.preventDefault();
    this.moveTo(Number(row), Number(column), { extend });
  }

  #key(event) {
    const { key, shiftKey } = event;
    const [row, column] = this.#at;
    const isCommand = event.ctrlKey || event.metaKey;
    const next = column + (shiftKey ? -1 : 1);
    if (event.isComposing) return;
    if (STEPS[key] && !(this.#isTyping && STEPS[key][1])) {
      const far = isCommand ? this.rows.length + this.headings.length : 1;
      this.moveTo(row + far * STEPS[key][0], column + far * STEPS[key][1], { extend: shiftKey && key !== "Enter" });
    } else if (key === "Tab" && next >= 0 && next < this.headings.length) this.moveTo(row, next);
    else if (isCommand && key === "d") this.fillDown();
    else if (isCommand && key === "z") this.undo();
    else if (["Delete", "Backspace"].includes(key) && !this.#isTyping) this.#fill("");
    else if (key === "Escape" || key === "F2") {
      this.#isTyping = key === "F2";
      this.#showCell();
    } else return;
    event.preventDefault();
  }

  #paste(event) {
    const block = parseBlock(event.clipboardData.getData("text/plain"));
    const isOneCell = block.flat().length === 1;
    if (isOneCell && this.#isTyping) return;
    event.preventDefault();
    this.#isTyping = false;
    if (isOneCell) return this.#fill(block[0][0]);
    const [[top], [left]] = this.#selection();
    const width = Math.max(...block.map((cells) => cells.length));
    if (top + block.length > this.rows.length || left + width > this.headings.length) {
      const room = `${this.rows.length - top} by ${this.headings.length - left}`;
      return say(`That is ${block.length} rows by ${width} columns, and from here there is room for ${room}.`, { fault: true });
    }
    this.#change(block.flatMap((cells, down) => cells.map((text, across) => [top + down, left + across, text])));
  }

  #copy(event) {
    if (this.#isTyping) return;
    const [rows, columns] = this.#selection();
    event.clipboardData.setData("text/plain", rows.map((row) => columns.map((column) => this.#text(row, column)).join("\t")).join("\n"));
    event.preventDefault();
  }
}
