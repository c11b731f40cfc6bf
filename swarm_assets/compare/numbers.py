"""Numbers as a paper prints them."""

import math


def show_number(value: float | None, like: float | None = None) -> str:
    """To three figures, or to the decimals that give `like` three."""
    if value is None:
        return "–"
    size = abs(like or value) or 1
    text = f"{value:.{min(8, max(0, 2 - math.floor(math.log10(size))))}f}"
    return text.replace("-", "−" if float(text) else "")


def show_p(p: float | None) -> str:
    if p is None:
        return "–"
    # Near 0.05, two figures would round some values across it.
    return (
        f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:.{3 if 0.045 < p < 0.055 else 2}g}"
    )
