// Lines are flat lists x, y, x, y, … and circles are [x, y, radius], in a picture's pixels.

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

export function linesPath(lines) {
  const path = new Path2D();
  for (const line of lines) {
    path.moveTo(line[0], line[1]);
    for (let i = 0; i < line.length; i += 2) path.lineTo(line[i], line[i + 1]);
  }
  return path;
}

export function circlePath([x, y, radius]) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** Draws paths through `matrix`, with widths in screen pixels however far it zooms. */
export class Ink {
  constructor(context, matrix) {
    Object.assign(this, { context, matrix });
    Object.assign(context, { lineJoin: "round", lineCap: "round" });
  }

  picture(image, [width, height]) {
    const { a, d, e, f } = this.matrix;
    this.context.drawImage(image, e - a / 2, f - d / 2, a * width, d * height);
  }

  /** An image of the part of the picture between these edges. */
  window(image, { left, top, right, bottom }) {
    const { a, d, e, f } = this.matrix;
    this.context.drawImage(image, e + a * left, f + d * top, a * (right - left), d * (bottom - top));
  }

  outlined(path, strokeStyle, lineWidth = 1.8) {
    this.stroke(path, "#000", lineWidth + 1.8);
    this.stroke(path, strokeStyle, lineWidth);
  }

  stroke(path, strokeStyle, lineWidth = 1.5, dashes = []) {
    Object.assign(this.context, { strokeStyle, lineWidth }).setLineDash(dashes);
    this.context.stroke(this.#placed(path));
  }

  tint(path, fillStyle, opacity) {
    Object.assign(this.context, { fillStyle, globalAlpha: opacity });
    this.context.fill(this.#placed(path), "evenodd");
    this.context.globalAlpha = 1;
  }

  /** The path closest to a point of the picture, if one is within `reach` on the screen. */
  nearest(paths, [x, y], reach) {
    const point = this.context.getTransform().multiply(this.matrix).transformPoint({ x, y });
    const placed = paths.map((path) => this.#placed(path));
    for (const share of [0.3, 0.6, 1]) {
      this.context.lineWidth = 2 * share * reach;
      const found = paths.find((_, i) => this.context.isPointInStroke(placed[i], point.x, point.y));
      if (found) return found;
    }
  }

  /** A tag centred on a point of the picture, and then moved by `shift` on the screen. */
  label(text, point, background, { size = 14, shift = [0, 0] } = {}) {
    const { context } = this;
    const { x, y } = this.matrix.transformPoint({ x: point[0], y: point[1] });
    const [across, down] = [x + shift[0], y + shift[1]];
    Object.assign(context, { font: `600 ${size}px system-ui`, textAlign: "center", textBaseline: "middle" });
    const [width, height] = [context.measureText(text).width + 0.8 * size, 1.4 * size];
    context.fillStyle = background;
    context.beginPath();
    context.roundRect(across - width / 2, down - height / 2, width, height, 4);
    context.fill();
    context.fillStyle = "#fff";
    context.fillText(text, across, down + 0.5);
  }

  #placed(path) {
    const placed = new Path2D();
    placed.addPath(path, this.matrix);
    return placed;
  }
}
