"""One picture is one observation, however many files hold it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations

from swarm_assets.errors import UserError
from swarm_assets.sheets.entries import Entries

_GROUPS_NAMED = 10


def originals(
    contents: Mapping[str, str], entries: Callable[[], Entries], is_picture: Callable[[str], bool]
) -> dict[str, str]:
    """For each copy among files with these `contents`, the file that is measured in its place.

    That is the one of which most is said, and then the one with the plainest path.
    """
    files_of = defaultdict(list)
    for file, content in sorted(contents.items()):
        files_of[content].append(file)
    # Files that are still empty are alike too.
    groups = [files for files in files_of.values() if len(files) > 1 and is_picture(files[0])]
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
    copies = {}
    for files in groups:
        original = min(files, key=lambda f: (-len(said[f]), f.count("/"), len(f), f))
        copies |= {file: original for file in files if file != original}
    return copies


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
