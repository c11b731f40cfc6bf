"""A figure that is described at once and drawn only when asked, since Matplotlib is slow."""

from __future__ import annotations

import base64
import json
import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import cv2
import numpy as np
import polars as pl

from swarm_assets.house_style import figures as style
from swarm_assets.store.cache import key_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_HREF = f"{{{_XLINK}}}href"
_CHARACTER_PT = 3.9


@dataclass(frozen=True, eq=False)
class Figure:
    """`name` is the stem of its file. `shows` is all the data that `draw` puts on the page."""

    name: str
    title: str
    caption: str
    draw: Callable[[Page], None]
    shows: Sequence[object]

    @cached_property
    def key(self) -> str:
        """Changes when the picture may."""
        data = [
            each.write_json() if isinstance(each, pl.DataFrame) else each for each in self.shows
        ]
        return key_of(_drawing_version(), self.title, self.caption, data)

    def render(self, file_format: str) -> bytes:
        """As svg, pdf or png, 180 mm wide."""
        from matplotlib.figure import Figure as Page

        with style.house_style():
            page = Page((style.PAGE_WIDTH_IN, 2))
            self.draw(page)
            content = style.render(page, file_format)
        return _plain_svg(content, self.title) if file_format == "svg" else content


@cache
def _drawing_version() -> str:
    sources = [Path(style.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
    return key_of(version("matplotlib"), [path.read_bytes() for path in sources])


def dot_tags(points: pl.DataFrame) -> list[str]:
    """For the `urls` of a scatter plot, which is how a dot keeps its plate on the way to SVG."""
    rows = points.select("plate_id", "colony", "name", "value").rows()
    return [json.dumps([plate, colony, f"{name}: {y:.4g}"]) for plate, colony, name, y in rows]


def _plain_svg(content: bytes, title: str) -> bytes:
    """Dots name their plates, photographs are JPEG, and no style can leak into a page around it."""
    root = ElementTree.fromstring(_printable(content.decode()))
    root.remove(root[0])  # The metadata, and then the one style sheet.
    root.remove(root[0])
    root.attrib |= {"role": "img", "aria-label": _printable(title), "stroke-linejoin": "round"}
    root.attrib |= {"xmlns": _SVG, "xmlns:xlink": _XLINK, "pointer-events": "none"}
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        element.tail = None
        rules = re.findall(r"([\w-]+): ([^;]+)", element.attrib.pop("style", ""))
        element.attrib |= dict(rules)
        href = element.attrib.pop(_HREF, None)
        if href and element.tag == "a":
            plate_id, colony, label = json.loads(href)
            element.tag, element.attrib = "g", {"class": "dot", "data-plate": _printable(plate_id)}
            element.set("pointer-events", "all")
            element.attrib |= {"data-colony": str(colony)} if colony else {}
            ElementTree.SubElement(element, "title").text = _printable(label)
        elif href:
            element.set("xlink:href", _as_jpeg(href) if element.tag == "image" else href)
    return ElementTree.tostring(root, "unicode").encode()


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text)


def _as_jpeg(uri: str) -> str:
    picture = decode(base64.b64decode(uri.partition(",")[2]))
    return data_uri(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes())


def decode(content: bytes) -> Any:
    """A picture in OpenCV's BGR order, or None."""
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None


def data_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode('ascii')}"


def evenly(count: int, most: int) -> int:
    """How many go in a row, `most` or fewer, so that the rows are as even as can be."""
    return math.ceil(count / math.ceil(count / max(most, 1)))


def panels(page: Page, count: int, across: int, height_in: float, **options: Any) -> list[Axes]:
    """In rows of `height_in`. Too few to fill a row are centred."""
    rows, columns = math.ceil(count / across), min(count, across)
    size_page(page, rows * height_in, columns / across)
    return [page.add_subplot(rows, columns, at + 1, **options) for at in range(count)]


def size_page(page: Page, height_in: float, width_share: float) -> None:
    """With room for a key, and the panels in the middle `width_share` of the page."""
    page.set_figheight(height_in + 0.25)
    margin = (1 - width_share) / 2
    # Until the layout is settled, this is what `size_pt` goes by.
    page.subplotpars.update(left=margin + 0.06, right=0.99 - margin)
    page.set_layout_engine("constrained", rect=(margin, 0, width_share, 1))


def shorten(text: str, width_pt: float) -> str:
    """With the middle taken out if need be, since names tend to differ at their ends."""
    kept = max(3, int(width_pt / _CHARACTER_PT))
    return text if len(text) <= kept else f"{text[: kept // 2]}…{text[kept // 2 + 1 - kept :]}"


def size_pt(axes: Axes) -> tuple[float, float]:
    """Before the layout is settled, so only about right."""
    return axes.bbox.width * 72 / axes.figure.dpi, axes.bbox.height * 72 / axes.figure.dpi


def letter(axes: Axes, number: int, left_pt: float = 28) -> None:
    text = chr(ord("a") + number % 26)
    axes.annotate(
        text, (0, 1), (-left_pt, 5), "axes fraction", "offset points", size=10, weight="bold"
    )


def name_places(axes: Axes, places: Sequence[float], texts: Sequence[str], label: str) -> None:
    """The x axis, whose limits are set. Long names are wrapped, or else slanted."""
    width_pt, span = size_pt(axes)[0], np.ptp(axes.get_xlim())
    room_pt = min(np.diff(places), default=span) / span * width_pt
    room = max(1, int(room_pt / _CHARACTER_PT))
    wrapped = [textwrap.wrap(text, room, break_long_words=False) for text in texts]
    if all(len(lines) <= 3 and all(len(line) <= room for line in lines) for lines in wrapped):
        axes.set_xticks(places, ["\n".join(lines) for lines in wrapped])
    else:
        step, short = math.ceil(8 / room_pt), [shorten(text, 70) for text in texts]
        axes.set_xticks(
            places[::step], short[::step], rotation=45, ha="right", rotation_mode="anchor"
        )
        if page := axes.get_figure(root=True):
            page.set_figheight(page.get_figheight() + 0.012 * max(map(len, short)))
    # "copper" takes a capital, but not "pH" or "flgM".
    label = re.sub(r"^[a-z]{3,}\b", lambda word: word[0].capitalize(), label)
    axes.set_xlabel(shorten(label, width_pt))


def draw_key(page: Page, items: dict[str, dict[str, Any]]) -> None:
    """Below the panels. Each label has the settings of its marker."""
    from matplotlib.lines import Line2D

    if items:
        labels = [shorten(label, 170) for label in items]
        usual: dict[str, Any] = {"ls": "", "ms": 4.5, "mew": 0.7}
        marks = [Line2D([], [], **usual | own) for own in items.values()]
        widths_pt = [28 + _CHARACTER_PT * len(label) for label in labels]
        across = (
            evenly(len(items), int(500 / max(widths_pt))) if sum(widths_pt) > 500 else len(items)
        )
        page.legend(marks, labels, loc="outside lower center", ncols=across, handlelength=1)


def swatches(colours: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Items of a key, if it takes one and the colours do not repeat."""
    told_apart = 1 < len(colours) <= len(style.COLOURS)
    return {
        k: {"color": c, "marker": "_", "ms": 7, "mew": 3} for k, c in colours.items() if told_apart
    }


def coloured(labels: Sequence[str]) -> dict[str, str]:
    return {label: style.COLOURS[at % len(style.COLOURS)] for at, label in enumerate(labels)}
