"""Conditions from file names: `{strain}_{copper}_Cu_{day}_*` and the like."""

import re
import unicodedata
from collections.abc import Container, Mapping
from pathlib import PurePosixPath

from swarm_assets.errors import UserError
from swarm_assets.plates.read import SUFFIXES
from swarm_assets.sheets.headings import column_name, without_units
from swarm_assets.sheets.units import UNIT

MAX_FIELDS = 12

_GAPS = "_ -"
_NUMBER = r"\d+(?:[.,p]\d+)?"
_DATE = r"\d{4}[-_]\d\d[-_]\d\d"
_WHOLE_UNIT = rf"(?:{UNIT})(?![^\W_])"
_EXTENSION = f"(?:{'|'.join(map(re.escape, (*SUFFIXES, '.*')))})$"


class NamePattern:
    """`{name}` is a column and `*` is anything. Letter case and the extension do not matter.

    A name is read with the pattern's own separators if it can be, one word to a column. Failing
    that, `_`, `-` and space stand for each other and a column may span words, provided that the
    name can be split in one way only. `{copper}` fills the column "Copper (mM)", if that is among
    the `sheet_headings`.
    """

    def __init__(self, pattern: str, sheet_headings: Mapping[str, str] = {}) -> None:
        text = unicodedata.normalize("NFC", pattern.strip()).replace("\\", "/")
        text = re.sub(_EXTENSION, "", text, flags=re.IGNORECASE)
        self._depth = text.count("/") + 1
        # A unit typed after a column is part of its value: {copper}mM reads "10_mM" as "10mM".
        parts = re.split(rf"(\*+|\{{[^{{}}]*\}}(?:[{_GAPS}]?{_WHOLE_UNIT})?)", text, flags=re.I)
        self._literals, self._fields = parts[::2], parts[1::2]
        typed = [field[1 : field.index("}")].strip() for field in self._fields if field[0] == "{"]
        known = without_units(sheet_headings) | {name: name for name in sheet_headings}
        self.headings = {known.get(name := column_name(each), name): each for each in typed}
        if fault := self._fault(typed):
            raise UserError(
                f"The pattern “{pattern}” {fault}. An example: *_{{strain}}_{{dose}}_{{day}}"
            )
        used = "".join(gap for gap in _GAPS if gap in "".join(self._literals))
        word = rf"{_DATE}|[^/{re.escape(used)}]+?"
        self._strict = self._compile(word, any_gap=False)
        self._shortest = self._compile("[^/]+?", any_gap=True)
        self._longest = self._compile("[^/]+", any_gap=True)

    def _fault(self, typed: list[str]) -> str:
        if re.search("[{}]", "".join(self._literals)):
            return "has a brace with no partner"
        if not typed or "" in self.headings:
            return "must name its columns, in braces"
        if len(self.headings) < len(typed):
            return "names a column twice"
        if "" in self._literals[1:-1]:
            return "needs a separator between each {column} or * and the next"
        return f"has more than {MAX_FIELDS} parts" if len(self._fields) > MAX_FIELDS else ""

    def _compile(self, value: str, *, any_gap: bool) -> re.Pattern[str]:
        def literal(text: str) -> str:
            pieces = re.split(f"([{_GAPS}]+)", text)
            return "".join(
                f"[{_GAPS if any_gap else re.escape(piece)}]++" if place % 2 else re.escape(piece)
                for place, piece in enumerate(pieces)
            )

        def field(text: str) -> str:
            if text[0] == "*":
                return "[^/]*" if value == "[^/]+" else "[^/]*?"
            return f"({value})" if text[-1] == "}" else f"({_NUMBER}[{_GAPS}]?(?:{UNIT}))"

        pairs = zip(map(field, self._fields), map(literal, self._literals[1:]), strict=True)
        return re.compile(literal(self._literals[0]) + "".join(map("".join, pairs)), re.IGNORECASE)

    def read(self, file: str) -> dict[str, str] | None:
        """The cells in a file's relative path, or None if it does not fit."""
        match = self._match(file)
        return match and dict(zip(self.headings, map(str.strip, match.groups()), strict=True))

    def without(self, file: str, columns: Container[str | None]) -> str:
        """A fitting file's path, less its extension and the cells of these columns."""
        match = self._match(file)
        assert match is not None
        name = match.string
        for group, column in reversed(list(enumerate(self.headings, start=1))):
            if column in columns:
                name = name[: match.start(group)] + name[match.end(group) :]
        name = re.sub(f"([{_GAPS}])[{_GAPS}]+", r"\1", name).strip(_GAPS + "/")
        return "/".join([*file.split("/")[: -self._depth], name]).strip("/")

    def _match(self, file: str) -> re.Match[str] | None:
        name = "/".join(_stem(file).parts[-self._depth :])
        joined = _units_joined(name)
        match = self._strict.fullmatch(joined) or self._strict.fullmatch(name)
        if not match:
            match, other = self._shortest.fullmatch(joined), self._longest.fullmatch(joined)
            if not match or not other or match.groups() != other.groups():
                return None
        return match


def words_of(file: str) -> list[tuple[str, str]]:
    """The words that a pattern sees in a file's path, each after its separator."""
    return re.findall(rf"([/{_GAPS}]*)({_DATE}|[^/{_GAPS}]+)", _units_joined(str(_stem(file))))


def _stem(file: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", file)).with_suffix("")


def _units_joined(name: str) -> str:
    """Makes one word of `10_mM` or `37_C`. After a name, as in `PAO1_C`, a letter is no unit."""
    number = rf"(?<![^\W_]){_NUMBER}"
    amount = rf"({number}|\d(?!.[cdgs](?![^\W_])))[{_GAPS}](?={_WHOLE_UNIT})"
    return re.sub(amount, r"\1", name, flags=re.IGNORECASE)
