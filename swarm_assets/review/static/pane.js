// One view of the plate: it zooms, pans, draws what the server sent and reports gestures.

import { Ink, circlePath, colour, linesPath } from "./ink.js";

const MOST_ZOOM = 12;
const SNAP_REACH = 11;
const AXIS_HEIGHT = 22;
const BRUSHES = ["paint", "unpaint"];
const COLONY_TOOLS = ["outline", ...BRUSHES];
const DIRECTIONS = ["right", "down", "left", "up"];

export class Pane {
  #zoom = 1;
  #corner = [0, 0];
  #gesture = null;
  #sent = null;
  #hover = null;
  #echo = null;
  #frame = 0;

  /** `settings` is shared with the page: tool, lines, snap and brush. */
  constructor(canvas, settings, { onEdit, onHover }) {
    Object.assign(this, { canvas, settings, onEdit, onHover, name: canvas.id });
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => this.drop());
    canvas.addEventListener("pointerleave", () => this.#hoverAt(null));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  show(image, shapes) {
    Object.assign(this, { image, shapes });
    this.settle();
  }

  /** Stops showing the stroke that was sent. */
  settle() {
    this.#sent = null;
    this.redraw();
  }

  drop() {
    this.#gesture = null;
    this.redraw();
  }

  fit() {
    [this.#zoom, this.#corner] = [1, [0, 0]];
    this.drop();
  }

  /** Marks where the pointer is in the other pane. */
  echo(point) {
    this.#echo = point;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** From the picture to the screen. The scan stays square; the polar view fills its box. */
  get #matrix() {
    const box = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (this.name === "polar") box[1] -= AXIS_HEIGHT;
    const { size } = this.shapes;
    const whole = this.name === "scan" ? box.map(() => Math.min(...box)) : box;
    const scale = whole.map((length, i) => (length * this.#zoom) / size[i]);
    const shift = box.map((length, i) => {
      const spare = length - whole[i] * this.#zoom;
      const corner = spare > 0 ? spare / 2 : Math.min(0, Math.max(spare, this.#corner[i]));
      return (this.#corner[i] = corner) + scale[i] / 2;
    });
    return new DOMMatrix([scale[0], 0, 0, scale[1], ...shift]);
  }

  #pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const onScreen = { x: event.clientX - left, y: event.clientY - top };
    const { x, y } = this.#matrix.inverse().transformPoint(onScreen);
    return [x, y];
  }

  #wheel(event) {
    event.preventDefault();
    if (!this.shapes) return;
    const [x, y] = this.#pointOf(event);
    // A pinch arrives as small steps with Ctrl held, and a notch may be counted in lines.
    const step = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    const factor = Math.exp(-Math.max(-150, Math.min(150, step)) / 400);
    const before = this.#matrix;
    const zoom = Math.min(MOST_ZOOM, Math.max(1, this.#zoom * factor));
    this.#corner[0] -= (x + 0.5) * before.a * (zoom / this.#zoom - 1);
    this.#corner[1] -= (y + 0.5) * before.d * (zoom / this.#zoom - 1);
    this.#zoom = zoom;
    this.redraw();
  }

  #press(event) {
    if (!this.shapes) return;
    const tool = event.button || event.altKey ? "pan" : this.settings.tool;
    if (tool === "dish" && this.name !== "scan") return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#gesture = { tool, points: [this.#pointOf(event)] };
  }

  #move(event) {
    if (!this.shapes) return;
    const point = this.#pointOf(event);
    if (this.#gesture?.tool === "pan") {
      const [[x, y]] = this.#gesture.points;
      const { a, d } = this.#matrix;
      this.#corner = [this.#corner[0] + (point[0] - x) * a, this.#corner[1] + (point[1] - y) * d];
    } else {
      this.#gesture?.points.push(point);
    }
    this.#hoverAt(point);
  }

  #hoverAt(point) {
    this.#hover = point;
    this.onHover(point);
    this.redraw();
  }

  #release(event) {
    const gesture = this.#gesture;
    this.drop();
    if (!gesture || gesture.tool === "pan") return;
    const { tool, points } = gesture;
    if (tool === "dish" && points.length < 3) return;
    this.#sent = gesture;
    const reach = (BRUSHES.includes(tool) ? this.settings.brush : SNAP_REACH) / this.#matrix.d;
    const snap = this.settings.snap && !event.shiftKey;
    const details = tool === "dish" ? this.#draggedDish(points) : { points, reach, snap };
    this.onEdit({ kind: tool, pane: this.name, ...details });
  }

  /** A drag from a circle resizes that circle, and one from anywhere else moves both. */
  #draggedDish(points) {
    const [from, to] = [points[0], points.at(-1)];
    const circles = { wall: [...this.shapes.wall], agar: [...this.shapes.agar] };
    const out = ([x, y], circle) => Math.hypot(x - circle[0], y - circle[1]);
    const gap = (circle) => Math.abs(out(from, circle) - circle[2]);
    const [nearest] = Object.values(circles).sort((a, b) => gap(a) - gap(b));
    if (gap(nearest) * this.#matrix.a < SNAP_REACH) {
      nearest[2] = Math.max(1, nearest[2] + out(to, nearest) - out(from, nearest));
      if (nearest === circles.wall) circles.agar[2] = Math.min(circles.agar[2], nearest[2]);
      else circles.wall[2] = Math.max(circles.wall[2], nearest[2]);
    } else {
      for (const circle of Object.values(circles)) for (const i of [0, 1]) circle[i] += to[i] - from[i];
    }
    return circles;
  }

  #draw() {
    const { canvas, shapes } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!shapes) return;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const ink = new Ink(context, this.#matrix);
    ink.picture(this.image, shapes.size);
    if (this.settings.lines) this.#drawShapes(ink);
    if (this.name === "polar") this.#drawAngles(ink);
    const gesture = this.#gesture ?? this.#sent;
    if (gesture && gesture.tool !== "pan") this.#drawGesture(ink, gesture);
    const mark = (point, radius) => {
      const { x, y } = ink.matrix.transformPoint({ x: point[0], y: point[1] });
      const screen = new Ink(context, new DOMMatrix());
      screen.stroke(circlePath([x, y, radius]), "#000", 3);
      screen.stroke(circlePath([x, y, radius]), "#fff", 1.2);
    };
    if (this.#echo) mark(this.#echo, 5);
    if (this.#hover && BRUSHES.includes(this.settings.tool)) mark(this.#hover, this.settings.brush);
  }

  #drawShapes(ink) {
    const { shapes, name } = this;
    const path = name === "scan" ? circlePath : linesPath;
    const colony = linesPath(shapes.colony);
    if (COLONY_TOOLS.includes(this.settings.tool)) ink.tint(colony, colour("colony"), 0.1);
    ink.stroke(path(shapes.agar), colour("dish"), 1);
    if (shapes.wall) ink.stroke(path(shapes.wall), colour("dish"), 1, [5, 5]);
    ink.stroke(colony, colour("colony"), 2);
    ink.stroke(path(shapes.spot), colour("spot"));
    if (name === "scan") ink.stroke(path([...shapes.spot.slice(0, 2), 0.3]), colour("spot"), 4);
    const boundaries = shapes.boundaries.map(linesPath);
    const pointer = this.#gesture?.points[0] ?? this.#hover;
    const picks = pointer && ["boundary", "erase"].includes(this.settings.tool);
    const picked = picks && ink.nearest(boundaries, pointer, SNAP_REACH);
    for (const line of boundaries) ink.stroke(line, colour("boundaries"), line === picked ? 2.8 : 1.4);
    if (name === "scan") return;
    shapes.boundaries.forEach(([arc], index) => {
      const { x, y } = ink.matrix.transformPoint({ x: arc[0], y: arc[1] });
      ink.label(index + 1, x + 9, y - 9, colour("boundaries"));
    });
  }

  #drawAngles(ink) {
    DIRECTIONS.forEach((way, quarter) => {
      const { x } = ink.matrix.transformPoint({ x: (quarter * this.shapes.size[0]) / 4 });
      ink.label(`${quarter * 90}° ${way}`, x + (quarter ? 0 : 28), this.canvas.clientHeight - 11);
    });
  }

  #drawGesture(ink, { tool, points }) {
    const [from, to] = [points[0], points.at(-1)];
    if (tool === "dish") {
      for (const circle of Object.values(this.#draggedDish(points))) ink.stroke(circlePath(circle), "#222");
    } else if (tool === "centre" && this.name === "scan") {
      ink.stroke(circlePath([...from, Math.hypot(to[0] - from[0], to[1] - from[1])]), colour("spot"));
    } else if (BRUSHES.includes(tool)) {
      ink.stroke(linesPath([points.flat()]), tool === "paint" ? "#f06a0066" : "#fff9", 2 * this.settings.brush);
    } else {
      ink.stroke(linesPath([points.flat()]), "#000", 3.5);
      ink.stroke(linesPath([points.flat()]), "#ffe94d", 1.8);
    }
  }
}
