"""JCAMP-DX. The `jcamp` package misreads decimal commas and some compressed lines."""

import re
from collections.abc import Iterator

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra.read.binary import common_axis
from swarm_assets.spectra.read.headers import find_laser_nm, unit_of
from swarm_assets.spectra.read.recording import SHIFT, Recording
from swarm_assets.spectra.spectra import MAX_POINTS, UnreadableSpectra

# A letter stands for a value's sign and first digit, a difference's, or a count of repeats.
_VALUES = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_PLAIN = re.compile(rf"\?|{_NUMBER}(?:[Ee][-+]?\d+)?")
_COMPRESSED = re.compile(rf"\?|[@%A-Za-s][\d.]*|{_NUMBER}(?:[Ee][-+]\d\d(?![\d@%A-Za-s]))?")


def read_jcamp(text: str) -> Recording:
    if re.search(r"(?im)^\s*##NTUPLES", text):
        raise UnreadableSpectra(
            "it is JCAMP-DX in the NTUPLES form, which is not read. Export it as XYDATA or text."
        )
    blocks = [block for block in _blocks(text) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise UnreadableSpectra("it has no complete ##XYDATA or ##XYPOINTS block. Copy it again.")
    try:
        axes, values = zip(*map(_spectrum, blocks), strict=True)
    except (KeyError, ValueError, IndexError) as error:
        raise UnreadableSpectra(f"a JCAMP-DX record is missing or damaged ({error}).") from error
    stated = blocks[0].get("XUNITS", "1/CM")
    return Recording(
        common_axis(list(axes)),
        np.stack(values),
        SHIFT if "RAMAN" in stated.upper() else unit_of(stated.lower()) or f"in {stated}",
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
    kind = block.get("DATATYPE", "").upper()
    # Infrared software exports Raman spectra under its own data type.
    says_raman = "RAMAN" in kind + unit + block.get("YUNITS", "").upper()
    if re.search("INFRARED|UV|NMR|MASS", kind) and not says_raman:
        stated = unit_of(unit.lower()) or f"in {unit}"
        raise UnreadableSpectra(f"not Raman: its data type is {kind}, with the axis {stated}.")

    def number(label: str, default: str | None = None) -> float:
        return float((block.get(label, default) if default else block[label]).replace(",", "."))

    form, _, body = (block.get("XYDATA") or block["XYPOINTS"]).partition("\n")
    pairs_of_decimals = re.search(r"\d,\d+[,;]?[ \t]+[-+]?\d+,\d+\s*$", body[:400], re.M)
    if "." not in body and ("++" in form or pairs_of_decimals):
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
