// A picture that zooms and pans by mouse, fingers or keys, and reports gestures in its own pixels.

import { Ink, circlePath } from "./ink.js";

const MOST_ZOOM = 60;
const DETAIL_AFTER_MS = 150;
const MOST_DETAIL_PIXELS = 2048;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A subclass has `drawOver(ink)` and `released(gesture, event)`. `settings.tool` is the tool in use. */
export class Viewer {
  gesture = null;
  hover = null;
  #zoom = 1;
  #corner = [0, 0];
  #fingers = new Map();
  #detail = null;
  #detailTimer = 0;
  #frame = 0;

  /** With `stretches`, the picture fills its box whatever its shape. */
  constructor(canvas, settings, { stretches = false } = {}) {
    Object.assign(this, { canvas, settings, stretches });
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => (this.#fingers.clear(), this.drop()));
    canvas.addEventListener("pointerleave", () => this.hoverAt(null));
    canvas.addEventListener("blur", () => this.hoverAt(null));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.#key(event));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    // Only Tab gives it the keys: after a click, Enter and the arrows are still the page's.
    canvas.addEventListener("mousedown", (event) => (event.preventDefault(), document.activeElement.blur()));
    new ResizeObserver(() => this.#moved()).observe(canvas);
  }

  /** `loadDetail(window)` gives the scan's own pixels for a part of the picture. */
  show(image, size, loadDetail) {
    if (image !== this.image) this.#detail = null;
    Object.assign(this, { image, size, loadDetail });
    this.#moved();
  }

  drop() {
    this.gesture = null;
    this.redraw();
  }

  fit() {
    [this.#zoom, this.#corner] = [1, [0, 0]];
    this.drop();
  }

  hoverAt(point) {
    this.hover = point;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** About a point of the picture, which stays where it is on the screen. */
  zoomBy(factor, [x, y] = this.hover ?? this.#middle) {
    const { a, d } = this.matrix;
    const zoom = Math.min(MOST_ZOOM, Math.max(1, this.#zoom * factor));
    const growth = zoom / this.#zoom - 1;
    this.#zoom = zoom;
    this.#pan(-(x + 0.5) * a * growth, -(y + 0.5) * d * growth);
  }

  /** From the picture to the screen. */
  get matrix() {
    const { size } = this;
    const box = [this.canvas.clientWidth, this.canvas.clientHeight];
    const fits = box.map((length, i) => length / size[i]);
    const scale = fits.map((fit) => this.#zoom * (this.stretches ? fit : Math.min(...fits)));
    const shift = box.map((length, i) => {
      const spare = length - size[i] * scale[i];
      const corner = spare > 0 ? spare / 2 : Math.min(0, Math.max(spare, this.#corner[i]));
      return (this.#corner[i] = corner) + scale[i] / 2;
    });
    return new DOMMatrix([scale[0], 0, 0, scale[1], ...shift]);
  }

  get #middle() {
    return this.#inPicture(this.canvas.clientWidth / 2, this.canvas.clientHeight / 2);
  }

  #inPicture(x, y) {
    const point = this.matrix.inverse().transformPoint({ x, y });
    return [point.x, point.y];
  }

  #pointOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return this.#inPicture(clientX - left, clientY - top);
  }

  #pan(across, down) {
    this.#corner = [this.#corner[0] + across, this.#corner[1] + down];
    this.#moved();
  }

  #moved() {
    this.redraw();
    clearTimeout(this.#detailTimer);
    if (this.#zoom > 1 && this.loadDetail) this.#detailTimer = setTimeout(() => this.#sharpen(), DETAIL_AFTER_MS);
  }

  async #sharpen() {
    const { image, canvas } = this;
    if (!canvas.width) return;
    const [[left, top], [right, bottom]] = [this.#inPicture(0, 0), this.#inPicture(canvas.clientWidth, canvas.clientHeight)];
    const [width, height] = [canvas.width, canvas.height].map((length) => Math.min(length, MOST_DETAIL_PIXELS));
    const window = { left, top, right, bottom, width, height };
    // If the scan is out of reach, the enlarged view stays.
    const pixels = await this.loadDetail(window).catch(() => null);
    if (pixels && image === this.image) this.#detail = { pixels, window };
    this.redraw();
  }

  #wheel(event) {
    event.preventDefault();
    if (!this.image) return;
    // A pinch arrives as small steps with Ctrl held, and a notch may be counted in lines.
    const step = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomBy(Math.exp(-Math.max(-150, Math.min(150, step)) / 400), this.#pointOf(event));
  }

  #press(event) {
    if (!this.image) return;
    this.canvas.setPointerCapture(event.pointerId);
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, event);
    const pans = event.button || event.altKey || this.#fingers.size > 1;
    this.gesture = { tool: pans ? "pan" : this.settings.tool, points: [this.#pointOf(event)], travel: 0 };
  }

  #move(event) {
    if (!this.image) return;
    const last = this.#fingers.get(event.pointerId);
    if (last && this.gesture) {
      const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      const other = [...this.#fingers.values()].find((finger) => finger !== last);
      this.#fingers.set(event.pointerId, event);
      this.gesture.travel += Math.hypot(across, down);
      if (other) {
        const apart = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) + 1;
        this.zoomBy(apart(event) / apart(last), this.#pointOf(event));
      }
      if (["pan", "look"].includes(this.gesture.tool)) this.#pan(across / this.#fingers.size, down / this.#fingers.size);
      else this.gesture.points.push(this.#pointOf(event));
    }
    this.hoverAt(this.#pointOf(event));
  }

  #release(event) {
    const { gesture } = this;
    this.#fingers.delete(event.pointerId);
    this.drop();
    if (gesture && gesture.tool !== "pan") this.released(gesture, event);
  }

  #key(event) {
    const arrow = ARROWS[event.key];
    if (!this.image || !(arrow || [" ", "Enter"].includes(event.key))) return;
    event.preventDefault();
    const [x, y] = this.hover ?? this.#middle;
    if (arrow) {
      const { matrix, canvas } = this;
      const step = event.shiftKey ? 1 : 10;
      const point = [x + (arrow[0] * step) / matrix.a, y + (arrow[1] * step) / matrix.d];
      const at = matrix.transformPoint({ x: point[0], y: point[1] });
      const inside = (along, length) => Math.min(length, Math.max(0, along)) - along;
      this.#pan(inside(at.x, canvas.clientWidth), inside(at.y, canvas.clientHeight));
      if (this.gesture) this.gesture.travel += step;
      this.gesture?.points.push(point);
      return this.hoverAt(point);
    }
    const ends = this.gesture || event.key === "Enter";
    this.gesture ??= { tool: this.settings.tool, points: [[x, y]], travel: 0 };
    if (ends) this.#release(event);
  }

  #draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!this.image || !canvas.width) return;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const ink = new Ink(context, this.matrix);
    ink.picture(this.image, this.size);
    if (this.#detail && this.#zoom > 1) ink.window(this.#detail.pixels, this.#detail.window);
    this.drawOver(ink);
    if (document.activeElement === canvas) this.ring(ink, this.hover ?? this.#middle, 4);
  }

  /** A circle that shows on any ground, with its radius in screen pixels. */
  ring(ink, point, radius) {
    const { x, y } = ink.matrix.transformPoint({ x: point[0], y: point[1] });
    new Ink(ink.context, new DOMMatrix()).outlined(circlePath([x, y, radius]), "#fff", 1.2);
  }
}

export const zoomKeys = (...viewers) => ({
  0: () => viewers.forEach((viewer) => viewer.fit()),
  Escape: () => viewers.forEach((viewer) => viewer.drop()),
  ...Object.fromEntries(
    Object.entries({ "+": 1.5, "=": 1.5, "-": 1 / 1.5 }).map(([key, factor]) => {
      const chosen = () => viewers.find((viewer) => viewer.hover) ?? viewers[0];
      return [key, () => chosen().image && chosen().zoomBy(factor)];
    }),
  ),
});
