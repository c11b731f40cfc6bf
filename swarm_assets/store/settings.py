"""Settings files: TOML that people may edit, which every way of running reads."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator

from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder


def between(low: float, high: float) -> WrapValidator:
    """For `Annotated`: the range outside which a number is surely a slip of units."""

    def check(value: Any, as_number: Any) -> Any:
        if isinstance(value, bool) or not low <= (number := as_number(value)) <= high:
            raise ValueError(f"it must be a number from {low:g} to {high:g}")
        return number

    return WrapValidator(check)


class Settings(BaseModel):
    """What the user has stated about one `source`, kept in `<FOLDER>/<id>.toml`.

    Paths within the data folder are stored relative to it, so that it can be moved.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    FOLDER: ClassVar[str]
    NOUN: ClassVar[str]

    id: str = Field(exclude=True)
    source: Path

    @classmethod
    def path(cls, folder: DataFolder, name: str) -> Path:
        return folder.root / cls.FOLDER / f"{name}.toml"

    @classmethod
    def ids(cls, folder: DataFolder) -> list[str]:
        return sorted(path.stem for path in (folder.root / cls.FOLDER).glob("[!.]*.toml"))

    @classmethod
    def load(cls, folder: DataFolder, name: str) -> Self:
        if name not in (known := cls.ids(folder)):
            raise UserError(
                f"There is no {cls.NOUN} {name!r} in {folder.root}."
                f" It has: {', '.join(known) or 'none yet'}."
            )
        path = cls.path(folder, name)
        settings = cls.checked(read_toml(path) | {"id": name}, str(path))
        paths = {key: folder.locate(str(v)) for key, v in settings if isinstance(v, Path)}
        return settings.model_copy(update=paths)

    @classmethod
    def readable(cls, folder: DataFolder) -> list[Self]:
        """All that load: a slip in one file must not stop the others."""
        found = []
        for name in cls.ids(folder):
            with suppress(UserError):
                found.append(cls.load(folder, name))
        return found

    @classmethod
    def of(cls, folder: DataFolder, source: Path) -> Self | None:
        """The settings of `source`, if it has any."""
        source = source.resolve()
        found = next((s for s in cls.readable(folder) if s.source.resolve() == source), None)
        if not found and (name := safe_name(source.name)) in cls.ids(folder):
            # If its own file has a slip, say so, or it would be taken for new.
            cls.load(folder, name)
        return found

    @classmethod
    def update(cls, folder: DataFolder, name: str, /, **changes: Any) -> Self:
        """Change settings; None clears one."""
        with folder.lock("settings"):
            before = cls.load(folder, name)
            after = before.changed(**changes)
            if after != before:
                after.save(folder)
        return after

    @classmethod
    def checked(cls, stated: Mapping[str, Any], where: str) -> Self:
        try:
            return cls.model_validate(stated)
        except ValidationError as error:
            raise UserError(f"{where}: {cls._explain(error.errors()[0])}.") from error

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            known = (key for key, field in cls.model_fields.items() if not field.exclude)
            return f"{name!r} is not a setting. The settings are {', '.join(known)}"
        if fault["type"] == "missing":
            return f"add a line that gives {name}"
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        cause = re.sub("a valid boolean.*", "true or false", cause)
        return f"{name} cannot be {fault['input']!r}: {cause}" if name else cause

    def changed(self, **changes: Any) -> Self:
        return self.checked(dict(self) | changes, f"{self.NOUN.capitalize()} {self.id}")

    def document(self) -> dict[str, Any]:
        """What the file holds."""
        return self.model_dump(exclude_defaults=True)

    def save(self, folder: DataFolder) -> None:
        """The caller holds the lock `settings`."""
        document = self.document()
        document |= {key: folder.portable(v) for key, v in document.items() if isinstance(v, Path)}
        write_atomically(self.path(folder, self.id), tomli_w.dumps(document))


def read_toml(path: Path) -> dict[str, Any]:
    """`Dish-MM` and `dish_mm` name one setting."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path}: this is not TOML in UTF-8 ({error}). Write lines such as name = 91.5,"
            " with text in 'single quotes'."
        ) from error
    return {re.sub(r"[ -]", "_", name.strip().lower()): value for name, value in document.items()}


def safe_name(name: str) -> str:
    """Good as a file name on any system, and as a Dagster partition key."""
    name = unicodedata.normalize("NFC", name)
    return re.sub(r"[^\w .+-]|\.{2,}", "_", name)[:80].strip(" .") or "experiment"


def free_name(name: str, names_taken: Iterable[str]) -> str:
    """A safe name that differs from those taken by more than letter case."""
    taken = {known.casefold() for known in names_taken}
    stem = safe_name(name)
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in candidates if name.casefold() not in taken)
