"""A drawing in points, at the width of a journal's page, and axes to plot on."""

import base64
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain, pairwise

PAGE_WIDTH = 510.0  # 180 mm
FONT_SIZE = 7.0
INK = "#1a1a1a"
GREY = "#666666"
RULE = "#d9d9d9"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
# Outlines of about equal weight, for a marker of radius 1. None is the circle.
SHAPES: tuple[tuple[tuple[float, float], ...] | None, ...] = (
    None,
    ((0, -1.3), (1.2, 0.85), (-1.2, 0.85)),
    ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    ((0, -1.3), (1.1, 0), (0, 1.3), (-1.1, 0)),
    ((0, 1.3), (1.2, -0.85), (-1.2, -0.85)),
    ((-1.6, -0.55), (1.6, -0.55), (1.6, 0.55), (-1.6, 0.55)),
)
SWATCH = len(SHAPES) - 1
"""The shape that stands for a colour alone, in a key."""

XY = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    """`name` is the stem of its file."""

    name: str
    title: str
    caption: str
    svg: str


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """About right for Helvetica and Arial."""
    narrow, wide = (sum(map(text.count, kind)) for kind in ("iljtfrI.,:;() -", "mwMW"))
    return size * (0.58 * len(text) - 0.29 * narrow + 0.27 * wide)


def shorten(text: str, width: float, size: float = FONT_SIZE) -> str:
    """With the middle taken out if need be, since names tend to differ at their ends."""
    if text_width(text, size) <= width:
        return text
    kept = max(2, int(len(text) * width / text_width(text, size)) - 2)
    return f"{text[: kept // 2]}…{text[kept // 2 - kept :]}"


def _wrapped(text: str, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def evenly(count: int, most: int) -> int:
    """How many go in a row, `most` or fewer, so that the rows are as even as can be."""
    return math.ceil(count / math.ceil(count / max(most, 1)))


def data_uri(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode('ascii')}"


def _escaped(text: str) -> str:
    return escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text))


class Canvas:
    """Keyword arguments are SVG attributes, with `_` for `-`."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def add(self, tag: str, content: str = "", /, **attributes: object) -> None:
        shown = "".join(
            f" {name.replace('_', '-').replace('href', 'xlink:href')}="
            f'"{round(value, 2) if isinstance(value, float) else _escaped(str(value))}"'
            for name, value in attributes.items()
            if value is not None
        )
        self._parts.append(f"<{tag}{shown}>{content}</{tag}>" if content else f"<{tag}{shown}/>")

    def text(
        self, x: float, y: float, text: str, anchor: str = "start", turn: int = 0, **style: object
    ) -> None:
        rotation = f"rotate({turn} {x:.1f} {y:.1f})" if turn else None
        # Raised by hand, as many fonts lack the superscript characters.
        power = r'×10<tspan dy="-2.4" font-size="75%">−\1</tspan>'
        content = re.sub(r"×10\^-(\d+)$", power, _escaped(text))
        self.add("text", content, x=x, y=y, text_anchor=anchor, transform=rotation, **style)

    def line(
        self, points: Iterable[XY], colour: str = INK, width: float = 0.6, **style: object
    ) -> None:
        style = {"fill": "none", "stroke_linejoin": "round"} | style
        self.add("polyline", "", points=_path(points), stroke=colour, stroke_width=width, **style)

    def marker(
        self,
        at: XY,
        colour: str,
        *,
        radius: float = 2.1,
        shape: int = 0,
        hollow: bool = False,
        title: str = "",
    ) -> None:
        content = f"<title>{_escaped(title)}</title>" if title else ""
        fill, stroke = ("white", colour) if hollow else (colour, "white")
        edge = radius * (0.36 if hollow else 0.12)
        style = f'fill="{fill}" stroke="{stroke}" stroke-width="{edge:.2f}"'
        radius *= 0.84 if hollow else 1
        # Not through `add`, which is too slow for thousands of dots.
        if (corners := SHAPES[shape]) is None:
            tag, place = "circle", f'cx="{at[0]:.2f}" cy="{at[1]:.2f}" r="{radius:.2f}"'
        else:
            points = _path((at[0] + radius * dx, at[1] + radius * dy) for dx, dy in corners)
            tag, place = "polygon", f'points="{points}"'
        self._parts.append(f"<{tag} {place} {style}>{content}</{tag}>")

    def image(self, x: float, y: float, width: float, height: float, uri: str) -> None:
        self.add(
            "image", x=x, y=y, width=width, height=height, preserveAspectRatio="none", href=uri
        )

    def letter(self, x: float, y: float, number: int) -> None:
        self.text(x, y, chr(ord("a") + number % 26), font_size=10, font_weight="bold")

    def svg(self, height: float, title: str) -> str:
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
            f' width="{PAGE_WIDTH:g}pt" height="{height:.0f}pt"'
            f' viewBox="0 0 {PAGE_WIDTH:g} {height:.0f}" role="img" aria-label="{_escaped(title)}"'
            f' font-family="Arial, Helvetica, sans-serif" font-size="{FONT_SIZE:g}" fill="{INK}">'
            + "\n".join(self._parts)
            + "</svg>"
        )


def _path(points: Iterable[XY]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def ticks(low: float, high: float, *, whole: bool = False) -> list[float]:
    """Round numbers from at most `low` to at least `high`."""
    high = high if high > low else low + 1
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 7)
    step = max(step, 1) if whole else step
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(step * number, 12) for number in range(first, last + 1)]


@dataclass(frozen=True)
class Axes:
    """A box on a canvas, and the data values at its edges."""

    canvas: Canvas
    left: float
    top: float
    width: float
    height: float
    x_range: XY
    y_range: XY

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, value: float) -> float:
        low, high = self.x_range
        return self.left + self.width * (value - low) / (high - low)

    def y(self, value: float) -> float:
        low, high = self.y_range
        return self.bottom - self.height * (value - low) / (high - low)

    def y_axis(self, values: Sequence[float], label: str) -> None:
        canvas = self.canvas
        canvas.line([(self.left, self.top), (self.left, self.bottom)], stroke_linecap="square")
        decimals = max(len(f"{value:.8f}".rstrip("0").partition(".")[2]) for value in values)
        for value in values:
            canvas.line([(self.left - 2.5, self.y(value)), (self.left, self.y(value))])
            canvas.text(self.left - 4.5, self.y(value) + 2.5, f"{value:.{decimals}f}", "end")
        out = 10 + text_width(f"{values[-1]:.{decimals}f}")
        canvas.text(
            self.left - out, self.top + self.height / 2, label, "middle", -90, font_size=7.5
        )

    def x_axis(self, marks: Sequence[tuple[float, str]], label: str) -> float:
        """Long labels are wrapped, or else slanted. Returns the y at which the drawing ends."""
        canvas, bottom = self.canvas, self.bottom
        canvas.line(
            [(self.left, bottom), (self.left + self.width, bottom)], stroke_linecap="square"
        )
        places = [self.x(value) for value, _ in marks]
        room = min((b - a for a, b in pairwise(places)), default=self.width)
        wrapped = [_wrapped(text, room - 2) for _, text in marks]
        depth = max(map(len, wrapped), default=1)
        slanted = depth > 3 or any(text_width(line) > room - 2 for line in chain(*wrapped))
        texts = [shorten(text, 70) for _, text in marks]
        for at in range(0, len(marks), math.ceil(8 / room)):
            canvas.line([(places[at], bottom), (places[at], bottom + 2.5)])
            if slanted:
                canvas.text(places[at] + 2, bottom + 8, texts[at], "end", -45)
            for number, line in enumerate(() if slanted else wrapped[at]):
                canvas.text(places[at], bottom + 10.5 + 8 * number, line, "middle")
        below = bottom + (19 + 0.71 * max(map(text_width, texts)) if slanted else 14 + 8 * depth)
        # "copper" takes a capital, but not "pH" or "flgM".
        label = re.sub(r"^[a-z]{3,}\b", lambda word: word[0].capitalize(), label)
        label = shorten(label, self.width + 20, 7.5)
        canvas.text(self.left + self.width / 2, below, label, "middle", font_size=7.5)
        return below + 4

    def numbered_x_axis(self, label: str) -> float:
        low, high = self.x_range
        values = [value for value in ticks(low, high, whole=high - low > 2) if low <= value <= high]
        return self.x_axis([(value, f"{value:g}") for value in values], label)
