"""One picture is one observation, however many files hold it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations

from swarm_assets.errors import UserError
from swarm_assets.sheets.entries import Entries

_GROUPS_NAMED = 10


def copy_reasons(
    contents: Mapping[str, str],
    entries: Callable[[], Entries],
    merit: Callable[[str], tuple[int, ...]] = lambda file: (),
) -> dict[str, str]:
    """The reason to pass over each copy among files with these `contents`.

    The one measured is that of which most is said, then by `merit`, then by the plainest path.
    """
    files_of = defaultdict(list)
    for file, content in sorted(contents.items()):
        files_of[content].append(file)
    groups = [files for files in files_of.values() if len(files) > 1]
    if not groups:
        return {}
    found = entries()
    said = {file: _said_of(found, file) for files in groups for file in files}
    conflicts = [conflict for files in groups if (conflict := _conflict(files, said))]
    if conflicts:
        raise UserError(
            "Copies of one picture have different conditions, so one of them is wrong: "
            f"{'; '.join(conflicts[:_GROUPS_NAMED])}. Remove the copy or mend its conditions."
            " No result was changed."
        )
    copies: dict[str, str] = {}
    for files in groups:
        plainest = sorted(files, key=lambda file: (file.count("/"), len(file)))
        kept = max(plainest, key=lambda file: (len(said[file]), merit(file)))
        copies |= {f: f"it is a copy of {kept}, which counts once." for f in files if f != kept}
    return copies


def have_other_conditions(found: Entries, files: list[str]) -> bool:
    return bool(_conflict(files, {file: _said_of(found, file) for file in files}))


_Said = dict[tuple[str, int | None, int | None, int | None], str]


def _said_of(found: Entries, file: str) -> _Said:
    return {
        (column, entry.position, entry.frame, entry.colony): text
        for entry in found.by_file[file]
        for column, text in entry.cells.items()
    }


def _conflict(files: list[str], said: dict[str, _Said]) -> str | None:
    for one, other in combinations([file for file in files if said[file]], 2):
        for key, text in said[one].items():
            if (its := said[other].get(key, text)).casefold() != text.casefold():
                return f"{one} ({key[0]} {text}) and {other} ({key[0]} {its})"
    return None
