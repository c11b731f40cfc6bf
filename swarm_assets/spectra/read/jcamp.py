"""JCAMP-DX. The `jcamp` package misreads decimal commas and some compressed lines."""

import re
from collections.abc import Iterator

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra.read.headers import find_laser_nm
from swarm_assets.spectra.spectra import (
    MAX_POINTS,
    Spectra,
    UnreadableSpectra,
    not_raman,
    on_ascending_axis,
)

# A letter stands for a value's sign and first digit, a difference's, or a count of repeats.
_VALUES = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_PLAIN = re.compile(rf"\?|{_NUMBER}(?:[Ee][-+]?\d+)?")
_COMPRESSED = re.compile(rf"\?|[@%A-Za-s][\d.]*|{_NUMBER}(?:[Ee][-+]\d\d(?![\d@%A-Za-s]))?")


def read_jcamp(text: str) -> Spectra:
    blocks = [block for block in _blocks(text) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise UnreadableSpectra("it has no complete ##XYDATA or ##XYPOINTS block. Copy it again.")
    try:
        axes, values = zip(*map(_spectrum, blocks), strict=True)
    except (KeyError, ValueError, IndexError) as error:
        raise UnreadableSpectra(f"a JCAMP-DX record is missing or damaged ({error}).") from error
    if not all(np.array_equal(axis, axes[0]) for axis in axes):
        raise UnreadableSpectra("its blocks have different axes. Export each to its own file.")
    return on_ascending_axis(
        axes[0],
        np.stack(values),
        names=[block.get("TITLE", "") for block in blocks],
        laser_nm=find_laser_nm(f"{label}={value[:80]}" for label, value in blocks[0].items()),
        instrument=blocks[0].get("SPECTROMETERDATASYSTEM", ""),
    )


def _blocks(text: str) -> Iterator[dict[str, str]]:
    block: dict[str, str] = {}
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_$-]", "", label).upper()
        if label == "END":
            yield block
            block = {}
        else:
            block[label] = value.strip()


def _spectrum(block: dict[str, str]) -> tuple[FloatArray, FloatArray]:
    unit = block.get("XUNITS", "1/CM").upper()
    if not re.search(r"1/CM|CM.?-1|RAMAN|WAVENUMBER", unit):
        raise not_raman("in nanometres" if unit.startswith(("NANO", "NM")) else f"in {unit}")
    kind = block.get("DATATYPE", "").upper()
    # Infrared software exports Raman spectra under its own data type.
    says_raman = "RAMAN" in kind + unit + block.get("YUNITS", "").upper()
    if re.search("INFRARED|UV|NMR|MASS", kind) and not says_raman:
        raise UnreadableSpectra(f"not Raman: its data type is {kind}.")

    def number(label: str, default: str | None = None) -> float:
        return float((block.get(label, default) if default else block[label]).replace(",", "."))

    form, _, body = (block.get("XYDATA") or block["XYPOINTS"]).partition("\n")
    if "." not in body and re.search(r"\d,\d+[,;]?[ \t]+[-+]?\d+,\d+\s*$", body[:400], re.M):
        stated = "".join(block.get(label, "") for label in ("FIRSTX", "LASTX", "FIRSTY"))
        if "," in stated:
            body = re.sub(r"(?<=\d),(?=\d)", ".", body)
    if "++" in form:
        values = _equally_spaced(body)
        axis = np.linspace(number("FIRSTX"), number("LASTX"), len(values))
    else:
        pairs = np.array(_PLAIN.findall(body))
        axis, values = np.where(pairs == "?", "nan", pairs).astype(float).reshape(-1, 2).T
        axis = axis * number("XFACTOR", "1")
    if len(values) != (expected := number("NPOINTS", str(len(values)))):
        raise UnreadableSpectra(f"it states {expected:g} points and holds {len(values)}.")
    return axis, values * number("YFACTOR", "1")


def _equally_spaced(body: str) -> FloatArray:
    """The Y values of `(X++(Y..Y))` lines, plain or compressed."""
    compressed = re.search(r"[@%A-DF-Za-df-s]|[Ee](?![-+]\d)", body)
    values: list[float] = []
    difference = None
    for line in body.splitlines():
        tokens = (_COMPRESSED if compressed else _PLAIN).findall(line)[1:]
        # After a line that ends in a difference, the next repeats the last value as a check.
        check = values.pop() if tokens and difference is not None else None
        start = len(values)
        for token in tokens:
            if token[0] in _REPEATS:
                for _ in range(min(int(f"{_REPEATS[token[0]]}{token[1:]}"), MAX_POINTS) - 1):
                    values.append(values[-1] + (difference or 0))
            elif token[0] in _DIFFERENCES:
                difference = float(f"{_DIFFERENCES[token[0]]}{token[1:]}")
                values.append(values[-1] + difference)
            else:
                difference = None
                digits = f"{_VALUES.get(token[0], token[0])}{token[1:]}"
                values.append(np.nan if token == "?" else float(digits))
            if len(values) > MAX_POINTS:
                raise UnreadableSpectra(f"a spectrum may have {MAX_POINTS:,} points at most.")
        if check is not None and not np.isclose(values[start], check):
            raise ValueError(f"the check value of “{line[:30]}” is wrong")
    return np.array(values)
