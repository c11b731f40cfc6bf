"""The look of every Matplotlib figure. Importing this does not start Matplotlib."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE_WIDTH_IN = 180 / 25.4
INK = "#1a1a1a"
GREY = "#666666"
RULE = "#d9d9d9"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")

_STYLE: dict[str, Any] = {
    # Labels are the user's own words, in which $ is a character like any other.
    "text.parse_math": False,
    # Text stays text that a drawing program can edit, and the same figure gives the same bytes.
    "svg.fonttype": "none",
    "svg.hashsalt": "swarm",
    "pdf.fonttype": 42,
    # DejaVu comes with Matplotlib, and supplies the characters that the others lack.
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 7,
    "text.color": INK,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.labelsize": 7.5,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "lines.linewidth": 0.9,
    "legend.frameon": False,
    "figure.labelsize": 7.5,
    "figure.constrained_layout.use": True,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"color": INK, "major.size": 2.5, "major.width": 0.6}.items()
    },
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Matplotlib's settings belong to the whole process.
_drawing = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Make figures, and `render` them, inside this. A personal matplotlibrc has no effect."""
    from matplotlib import style

    with _drawing, style.context(_STYLE, after_reset=True):
        yield


def render(figure: Figure, file_format: str, *, dpi: float = 300) -> bytes:
    """`file_format` is svg, pdf or png."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        if file_format == "svg":
            # The viewer's fonts draw the text, so it is no matter what ours lack.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(content, format=file_format, dpi=dpi, metadata=_UNDATED.get(file_format))
    return content.getvalue()
