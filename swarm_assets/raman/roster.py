"""Every spectrum of a data set, usable or refused: where it came from and what is known of it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from swarm_assets.arrays import Array, BoolArray, IntArray
from swarm_assets.raman.inventory import Member
from swarm_assets.spectra.spectra import Spectra


@dataclass(eq=False)
class Roster:
    """Filled file by file, and read only when full. `rejected` gives unreadable files' reasons."""

    rejected: dict[str, str] = field(default_factory=dict)
    _parts: list[dict[str, Array]] = field(default_factory=list)
    _samples: dict[tuple[str, str, str], int] = field(default_factory=dict)

    def add(
        self,
        member: Member,
        spectra: Spectra,
        reasons: Array,
        flags: list[str],
        labels: Array | None = None,
    ) -> IntArray:
        """Returns the sample of each spectrum. `labels` are for a file that holds many classes."""
        count = len(spectra)

        def filled(value: object) -> Array:
            return np.full(count, value, dtype=object)

        def sample(label: str) -> int:
            return self._samples.setdefault(
                (member.sample, label, member.group), len(self._samples)
            )

        samples = (
            np.full(count, sample(member.label))
            if labels is None
            else np.array([*map(sample, labels)])
        )
        self._parts.append(
            {
                "file": filled(member.file),
                "spectrum": np.arange(count),
                "name": np.array(spectra.names, dtype=object) if spectra.names else filled(""),
                "sample": filled(member.sample),
                "label": filled(member.label) if labels is None else labels,
                "group": filled(member.group),
                "laser_nm": np.full(count, spectra.laser_nm or np.nan),
                "instrument": filled(spectra.instrument),
                "refused": reasons,
                "flags": filled("; ".join(flags)),
                "sample_code": samples,
            }
        )
        return samples

    def __bool__(self) -> bool:
        return bool(self._parts)

    @cached_property
    def columns(self) -> dict[str, Array]:
        return {name: np.concatenate([p[name] for p in self._parts]) for name in self._parts[0]}

    @cached_property
    def usable(self) -> BoolArray:
        return self.columns["refused"] == ""

    def of_usable(self, name: str) -> Array:
        return self.columns[name][self.usable]

    def refusals(self) -> list[str]:
        """A line for each rejected file, and for each file and cause of refused spectra."""
        lines = [f"{file}: {reason}" for file, reason in self.rejected.items()]
        if self:
            causes = zip(*(self.columns[n][~self.usable] for n in ("file", "refused")), strict=True)
            for (file, reason), count in Counter(causes).items():
                lines.append(
                    f"{file}: {count} {'spectrum' if count == 1 else 'spectra'}: {reason}."
                )
        return lines
