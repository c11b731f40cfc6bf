// One view of a plate: it draws the lines that the server sent, and reports strokes.

import { circlePath, colour, linesPath } from "./ink.js";
import { Viewer } from "./viewer.js";

const SNAP_REACH = 11;
const BRUSHES = ["paint", "unpaint"];
const GROWTH_TOOLS = ["take", "remove", "outline", ...BRUSHES];
const FROM_MIDDLE_TOOLS = ["centre", "add_colony"];
const DIRECTIONS = ["right", "down", "left", "up"];

export class Pane extends Viewer {
  #sent = null;
  #echo = null;

  /** `settings` is shared with the screen: tool, lines, snap and brush. */
  constructor(canvas, settings, { onEdit, onHover }) {
    super(canvas, settings, { stretches: canvas.id === "polar" });
    Object.assign(this, { onEdit, onHover, name: canvas.id });
  }

  /** Stops showing the stroke that was sent. */
  settle() {
    this.#sent = null;
    this.redraw();
  }

  /** Marks where the pointer is in the other pane. */
  echo(point) {
    this.#echo = point;
    this.redraw();
  }

  hoverAt(point) {
    super.hoverAt(point);
    this.onHover(point);
  }

  released(gesture, { shiftKey }) {
    const { tool, points, travel } = gesture;
    if (tool === "look" || (tool === "dish" && (this.name !== "scan" || travel < 1))) return;
    this.#sent = gesture;
    const reach = (BRUSHES.includes(tool) ? this.settings.brush : SNAP_REACH) / this.matrix.d;
    const snap = this.settings.snap && !shiftKey;
    this.onEdit({ kind: tool, pane: this.name, ...(tool === "dish" ? this.#draggedDish(points) : { points, reach, snap }) });
  }

  /** A drag from the wall or the agar's edge resizes that, and one from anywhere else moves both. */
  #draggedDish(points) {
    const [from, to] = [points[0], points.at(-1)];
    const gap = (part) => {
      const [line] = this.shapes[part];
      return Math.min(...line.map((x, i) => (i % 2 ? Infinity : Math.hypot(x - from[0], line[i + 1] - from[1]))));
    };
    const part = gap("wall") < gap("agar") ? "wall" : "agar";
    if (gap(part) * this.matrix.a > SNAP_REACH) return { shift: [to[0] - from[0], to[1] - from[1]] };
    const [x, y] = this.shapes.middles[part];
    return { [`${part}_growth`]: Math.hypot(to[0] - x, to[1] - y) / Math.hypot(from[0] - x, from[1] - y) };
  }

  drawOver(ink) {
    if (this.settings.lines) this.#drawShapes(ink);
    if (this.name === "polar") this.#drawAngles(ink);
    const gesture = this.gesture ?? this.#sent;
    if (gesture && !["pan", "look"].includes(gesture.tool)) this.#drawGesture(ink, gesture);
    if (this.#echo) this.ring(ink, this.#echo, 5);
    if (this.hover && BRUSHES.includes(this.settings.tool)) this.ring(ink, this.hover, this.settings.brush);
  }

  #drawShapes(ink) {
    const { shapes, name } = this;
    const { tool } = this.settings;
    const growth = linesPath(shapes.colony);
    if (GROWTH_TOOLS.includes(tool)) ink.tint(growth, colour("colony"), 0.1);
    ink.stroke(linesPath(shapes.agar), colour("dish"), 1);
    if (shapes.wall) ink.stroke(linesPath(shapes.wall), colour("dish"), 1, [5, 5]);
    ink.stroke(growth, colour("colony"), 2);
    ink.stroke(linesPath(shapes.spots), colour("spot"));
    const boundaries = shapes.boundaries.map(linesPath);
    const pointer = this.gesture?.points[0] ?? this.hover;
    const picked = pointer && ["boundary", "erase"].includes(tool) && ink.nearest(boundaries, pointer, SNAP_REACH);
    for (const line of boundaries) ink.stroke(line, colour("boundaries"), line === picked ? 2.8 : 1.4);
    for (const { number, centre } of shapes.colonies ?? []) {
      ink.stroke(circlePath([...centre, 0.3]), colour("spot"), 4);
      if (number) ink.label(number, centre, colour("colony"), { shift: [16, -16] });
    }
    if (name === "polar") {
      shapes.boundaries.forEach(([arc], index) => ink.label(index + 1, arc, colour("boundaries"), { size: 10, shift: [9, -9] }));
    }
  }

  #drawAngles(ink) {
    const [width, height] = this.size;
    DIRECTIONS.forEach((way, quarter) => {
      const shift = [quarter ? 0 : 28, -10];
      ink.label(`${quarter * 90}° ${way}`, [(quarter * width) / 4, height], "#000a", { size: 10, shift });
    });
  }

  #drawGesture(ink, { tool, points }) {
    const [from, to] = [points[0], points.at(-1)];
    if (tool === "dish") {
      if (this.name !== "scan") return;
      const drag = this.#draggedDish(points);
      for (const part of ["wall", "agar"]) {
        const [middle, growth] = [this.shapes.middles[part], drag[`${part}_growth`] ?? 1];
        const moved = (at, i) => middle[i % 2] + growth * (at - middle[i % 2]) + (drag.shift?.[i % 2] ?? 0);
        ink.outlined(linesPath([this.shapes[part][0].map(moved)]), "#fff", 1);
      }
    } else if (FROM_MIDDLE_TOOLS.includes(tool) && this.name === "scan") {
      ink.stroke(circlePath([...from, Math.hypot(to[0] - from[0], to[1] - from[1])]), colour("spot"));
    } else if (BRUSHES.includes(tool)) {
      ink.stroke(linesPath([points.flat()]), tool === "paint" ? "#f06a0066" : "#fff9", 2 * this.settings.brush);
    } else {
      ink.outlined(linesPath([points.flat()]), colour("stroke"));
    }
  }
}
