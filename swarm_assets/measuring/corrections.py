"""`data/corrections/`: the user's work, which is never regenerated or deleted.

    plates/<picture>/dish-<frame>-<x>-<y>.json   the present correction of one dish
    plates/<picture>/picture.json                vessels added and deleted, and a ruler
    plates/<picture>/history/                    every earlier version of those
    plates/<picture>/export-<id>.json            the geometry of masks handed out for editing
    imagej/                                      those masks

Loading writes nothing here: an edited mask is laid over the saved correction each time, until a
later save takes it in.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.measuring import imagej
from swarm_assets.measuring.correction_format import (
    PlateKey,
    dump,
    from_document,
    reading,
    to_document,
)
from swarm_assets.measuring.picture_marks import PictureMarks
from swarm_assets.measuring.versions import Caches
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

__all__ = ["ConflictError", "Corrections", "PlateKey", "Saved", "digest"]

_PICTURE_DIGITS = 16
_MARKS_FILE = "picture.json"


class ConflictError(UserError):
    """The correction has changed since the caller loaded it."""

    def __str__(self) -> str:
        return (
            "This plate was changed elsewhere (in another tab, in ImageJ or by a new model), so "
            "your edit was not saved. Look at it as it is now, and edit again if need be."
        )


@dataclass(frozen=True, eq=False)
class Saved:
    """A dish's correction as it stands. `undo` and `redo` are the versions that those restore."""

    key: PlateKey
    correction: Correction = field(default_factory=Correction)
    label: str = ""
    version: int = 0
    undo: int | None = None
    redo: int | None = None
    masks_taken: frozenset[str] = frozenset()

    @property
    def revision(self) -> str:
        """Changes with every save and every edit of a mask."""
        return f"{self.version}.{key_of(sorted(self.masks_taken))}"

    def is_about(self, key: PlateKey) -> bool:
        """True of the dish as the machine first found it, and as a person moved it."""
        dish = self.correction.dish
        moved = self.key if dish is None else PlateKey.of(self.key.picture, self.key.frame, dish)
        return self.key.is_same_dish(key) or moved.is_same_dish(key)


def digest(correction: Correction) -> str:
    """A cache key that depends on what the correction says and on nothing else."""
    return key_of(to_document(correction))


@dataclass(frozen=True)
class Corrections:
    data: DataFolder

    @property
    def folder(self) -> Path:
        return self.data.corrections

    def load(self, key: PlateKey) -> Saved:
        """The dish's correction; an empty one, at the cost of one failed `stat`, if it has none."""
        records = self.records(key.picture)
        if not records.is_dir():
            return Saved(key)
        found = (_read(path) for path in sorted(records.glob(f"dish-{key.frame}-*.json")))
        saved = next((each for each in found if each.is_about(key)), Saved(key))
        return self._with_edited_masks(saved)

    def save(
        self, key: PlateKey, correction: Correction, *, label: str, revision: str | None = None
    ) -> Saved:
        """Replaces the dish's correction, which is on disk when this returns.

        `label` names the plate to a person who meets the file as an orphan. Given the `revision`
        that the caller last saw, a change made by anyone since raises `ConflictError`.
        """
        with self.data.lock("corrections"):
            old = self._load_unchanged(key, revision)
            new = replace(old, correction=correction, label=label, undo=old.version, redo=None)
            return self._supersede(old, new)

    def undo(self, key: PlateKey, *, revision: str | None = None) -> Saved:
        with self.data.lock("corrections"):
            old = self._load_unchanged(key, revision)
            if old.undo is None:
                raise UserError("There is nothing to undo on this plate.")
            earlier = _read(self._history_path(old.key, old.undo))
            return self._supersede(old, replace(earlier, label=old.label, redo=old.version))

    def redo(self, key: PlateKey, *, revision: str | None = None) -> Saved:
        with self.data.lock("corrections"):
            old = self._load_unchanged(key, revision)
            if old.redo is None:
                raise UserError("There is nothing to redo on this plate.")
            return self._supersede(old, _read(self._history_path(old.key, old.redo)))

    def marks(self, picture: str) -> PictureMarks:
        """What a person said about the whole picture with this SHA-256; often nothing."""
        path = self.records(picture) / _MARKS_FILE
        if not path.exists():
            return PictureMarks()
        with reading(path) as document:
            return PictureMarks.read(document)

    def change_marks(
        self, picture: str, change: Callable[[PictureMarks], PictureMarks], *, label: str
    ) -> PictureMarks:
        """Saves what `change` makes of the picture's marks, and keeps the old ones."""
        path = self.records(picture) / _MARKS_FILE
        with self.data.lock("corrections"):
            marks = change(self.marks(picture))
            if path.exists():
                history = path.parent / "history"
                version = sum(1 for _ in history.glob("picture.*.json"))
                write_atomically(history / f"picture.{version}.json", path.read_bytes())
            write_atomically(path, dump({"picture": picture, "label": label, **marks.document()}))
        return marks

    def export_masks(
        self, key: PlateKey, plate: Plate, segmentation: Segmentation, *, group: str, label: str
    ) -> imagej.ExportedFiles:
        """Writes the polar image and both masks to `imagej/<group>/`, never over an edited one."""
        stem = self.folder / "imagej" / _file_name(group) / _file_name(label)
        return imagej.write_export(key, plate, segmentation, self.records(key.picture), stem)

    def fingerprints(self) -> "Fingerprints":
        """A snapshot of which pictures have corrections, taken with one `stat` a file."""
        stamps = defaultdict(list)
        records = (
            (path.parent.name, path)
            for path in self.folder.glob("plates/*/*.json")
            if not path.name.startswith("export-")
        )
        masks = ((name["picture"].lower(), path) for name, path in self._mask_files())
        for picture, path in (*records, *masks):
            status = path.stat()
            stamps[picture].append((path.name, status.st_size, status.st_mtime_ns))
        return Fingerprints({picture: key_of(sorted(each)) for picture, each in stamps.items()})

    def files_of(self, pictures: Iterable[str]) -> list[Path]:
        """The files that carry these pictures' corrections to another data folder."""
        folders = {self.records(picture) for picture in pictures}
        records = [path for folder in folders for path in folder.glob("**/*.json")]
        masks = [path for name, path in self._mask_files() if self._records_of(name) in folders]
        return sorted(records + masks)

    def orphans(self, keys: Iterable[PlateKey]) -> list[Saved]:
        """The corrections that belong to none of `keys`, which should be every plate there is."""
        present = defaultdict(list)
        for key in keys:
            present[key.picture, key.frame].append(key)
        return [
            saved
            for saved in self.all()
            if not any(map(saved.is_about, present[saved.key.picture, saved.key.frame]))
        ]

    def stray_pictures(self) -> list[Path]:
        """Images whose names no longer say which export they came from, and so are not used."""
        return sorted(path for path in self._files() if imagej.is_stray(path.name))

    def all(self) -> Iterator[Saved]:
        """Every correction that says anything."""
        for records in sorted(self.folder.glob("plates/*/")):
            yield from self.of(records.name)

    def of(self, picture: str) -> list[Saved]:
        """The corrections of a picture's dishes that say anything."""
        records = self.records(picture)
        dishes = [_read(path) for path in sorted(records.glob("dish-*.json"))]
        for path in sorted(records.glob("export-*.json")):
            key = imagej.Export.read(path).key
            if not any(saved.is_about(key) for saved in dishes):
                dishes.append(Saved(key))
        edited = map(self._with_edited_masks, dishes)
        return [saved for saved in edited if not saved.correction.is_empty]

    def _with_edited_masks(self, saved: Saved) -> Saved:
        records = self.records(saved.key.picture)
        if not any(records.glob("export-*.json")):
            return saved
        files = [each for each in self._mask_files() if self._records_of(each[0]) == records]
        for name, path in sorted(files, key=lambda each: (each[1].stat().st_mtime_ns, each[1])):
            record = records / f"export-{name['export'].lower()}.json"
            if not record.exists():
                raise UserError(
                    f"{path}: {record}, which says where this mask lies on the scan, is missing. "
                    "Copy the whole corrections folder, or move the mask out of it."
                )
            edit = imagej.read_edit(
                Caches.of(self.data).features, record, name["part"].lower(), path
            )
            if edit and saved.is_about(edit.key) and edit.name not in saved.masks_taken:
                saved = replace(
                    saved,
                    correction=edit.over(saved.correction),
                    label=saved.label or path.name,
                    masks_taken=saved.masks_taken | {edit.name},
                )
        return saved

    def _mask_files(self) -> Iterator[tuple[re.Match[str], Path]]:
        return ((name, p) for p in self._files() if (name := imagej.MASK_NAME.search(p.name)))

    def _files(self) -> Iterator[Path]:
        """All that the user may have put here."""
        for folder, subfolders, files in os.walk(self.folder):
            if Path(folder) == self.folder and "plates" in subfolders:
                subfolders.remove("plates")
            yield from (Path(folder, file) for file in files if not file.startswith("."))

    def _load_unchanged(self, key: PlateKey, revision: str | None) -> Saved:
        saved = self.load(key)
        if revision is not None and revision != saved.revision:
            raise ConflictError
        return saved

    def _supersede(self, old: Saved, new: Saved) -> Saved:
        new = replace(new, version=old.version + 1, masks_taken=old.masks_taken)
        _write(self._history_path(old.key, old.version), old)
        _write(self._path(old.key), new)
        return new

    def records(self, picture: str) -> Path:
        return self.folder / "plates" / picture[:_PICTURE_DIGITS]

    def _records_of(self, mask_name: re.Match[str]) -> Path:
        return self.records(mask_name["picture"].lower())

    def _path(self, key: PlateKey) -> Path:
        return self.records(key.picture) / f"dish-{key.frame}-{key.x_px:.0f}-{key.y_px:.0f}.json"

    def _history_path(self, key: PlateKey, version: int) -> Path:
        path = self._path(key)
        return path.parent / "history" / f"{path.stem}.{version}.json"


@dataclass(frozen=True)
class Fingerprints:
    stamps: dict[str, str]

    def of(self, picture: str) -> str:
        """Changes when any correction of the picture does; empty if it has none."""
        return self.stamps.get(picture[:_PICTURE_DIGITS], "")

    def of_all(self, pictures: Iterable[str]) -> str:
        return key_of(sorted(filter(None, map(self.of, pictures))))


def _read(path: Path) -> Saved:
    with reading(path) as document:
        return Saved(
            PlateKey(**document["key"]),
            from_document(document),
            document["label"],
            document["version"],
            document["undo"],
            document["redo"],
            frozenset(document["masks_taken"]),
        )


def _write(path: Path, saved: Saved) -> None:
    document = {
        "key": asdict(saved.key),
        "label": saved.label,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "version": saved.version,
        "undo": saved.undo,
        "redo": saved.redo,
        "masks_taken": sorted(saved.masks_taken),
        **to_document(saved.correction),
    }
    write_atomically(path, dump(document))


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:60] or "plate"
