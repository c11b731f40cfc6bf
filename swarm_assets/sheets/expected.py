"""Which dishes and colonies the sheet expects each picture to show."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from swarm_assets.sheets.entries import Entries


@dataclass(frozen=True)
class Expected:
    """The (position, colony) of each of a file's rows; None stands for all.

    The methods take the files of one series, or a single one.
    """

    rows: dict[str, list[tuple[int | None, int | None]]]

    @classmethod
    def of(cls, found: Entries) -> "Expected":
        rows = defaultdict(list)
        for entry in found.entries:
            if entry.from_sheet:
                rows[entry.file].append((entry.position, entry.colony))
        return cls(dict(rows))

    def positions(self, files: Iterable[str]) -> set[int]:
        return {position for position, _ in self._rows(files) if position is not None}

    def names_all(self, files: Iterable[str]) -> bool:
        """False if some row is for every dish, so that the others need not count them."""
        return all(position is not None for position, _ in self._rows(files))

    def colonies(self, files: Iterable[str], position: int) -> set[int]:
        rows = self._rows(files)
        return {colony for at, colony in rows if colony is not None and at in (None, position)}

    def _rows(self, files: Iterable[str]) -> list[tuple[int | None, int | None]]:
        return [row for file in set(files) for row in self.rows.get(file, ())]
