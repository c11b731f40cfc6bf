"""Printing, on whatever console there is."""

import codecs
import sys
import unicodedata
from io import TextIOWrapper
from typing import Any

import click

_LOOKS_LIKE = dict(zip("µμ−–—×‘’“”─│·", "uu---x''\"\"-|.", strict=True))
_LOOKS_LIKE |= {"±": "+/-", "≤": "<=", "≥": ">=", "→": "->", "°": " deg", "⁻": "^-"}


def spell_what_the_console_lacks() -> None:
    """Where the console is not UTF-8, ΔflgM is printed as Delta-flgM and µM as uM."""
    codecs.register_error("spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="spell")


def print_table(rows: list[dict[str, Any]]) -> None:
    lines = [list(rows[0])]
    lines += [[f"{v:.3f}" if isinstance(v, float) else str(v) for v in r.values()] for r in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def _in_ascii(character: str) -> str:
    if character in _LOOKS_LIKE:
        return _LOOKS_LIKE[character]
    match unicodedata.name(character, "").split():
        case ["GREEK", case, "LETTER", name]:
            return f"{name.title() if case == 'CAPITAL' else name.lower()}-"
        case ["BOX", "DRAWINGS", *_]:
            return "+"
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore")
    return (plain or character.encode("ascii", "backslashreplace")).decode()
