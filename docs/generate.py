"""Write the reference pages from the code: `python docs/generate.py`."""

import re
from collections import Counter
from collections.abc import Iterator
from inspect import cleandoc
from itertools import groupby
from pathlib import Path

import click

from swarm_assets.cli import main
from swarm_assets.compare.table import COMPARISONS
from swarm_assets.measuring import samples, tables
from swarm_assets.raman import tables as raman_tables
from swarm_assets.store.database import Column, Table

_GENERATED = "`python docs/generate.py` writes this page from the code."
_TABLES = (
    *tables.BY_PLATE,
    *tables.BY_EXPERIMENT,
    samples.SAMPLES,
    samples.SAMPLE_COLUMNS,
    samples.SAMPLE_NOTES,
    COMPARISONS,
    *raman_tables.BY_NAME.values(),
)
_COLUMNS_KEY = """\
Every column of the [tables](results.md#query). Those with no type given are doubles.

- `_px` is in pixels of the scan, from its top left, and `_h` in hours.
- `_px/cm` names two columns. The one in cm is null without a [scale](measuring.md#scale).
- Angles are 0 to the right (+x) and 90 down (+y). Shares and chances run from 0 to 1.
- † marks a lower bound if the colony is at the rim."""
# What the key above says once.
_SAID_BY_THE_KEY = {
    r", in (square )?pixels( of the scan| an hour| from the scan's \w+)?(?=\.)": "",
    r", in hours(?=[.;])": "",
    r"; 0 is \+x and 90 is \+y": "",
    r", (from )?0 to 1(,|(?=\.))": "",
    r" A lower bound at the rim\.": "†",
}


def commands_page() -> str:
    contexts = list(_with_subcommands(click.Context(main, info_name="swarm")))
    uses = Counter(_entry(option, each) for each in contexts for option in _options(each))
    shared = [entry for entry, count in uses.items() if count > 1]
    parts = [
        "# Commands",
        "Options in brackets are [shared](#shared-options). `--help` prints the same.",
        _GENERATED,
    ]
    for context in contexts:
        parts += _command_section(context, shared)
    parts += ["## Shared options", "\n".join(shared)]
    return "\n\n".join(parts) + "\n"


def _with_subcommands(context: click.Context) -> Iterator[click.Context]:
    if context.command.params or not isinstance(context.command, click.Group):
        yield context
    for name, command in sorted(getattr(context.command, "commands", {}).items()):
        yield from _with_subcommands(click.Context(command, context, name))


def _options(context: click.Context) -> list[click.Option]:
    params = context.command.params
    return [each for each in params if isinstance(each, click.Option) and not each.hidden]


def _entry(option: click.Option, context: click.Context) -> str:
    names, meaning = option.get_help_record(context)
    names = re.sub(r"(INTEGER|FLOAT)( RANGE)?", "N", names)
    variable = f" Or set `{option.envvar}`." if option.envvar else ""
    return _item(f"`{names}`", meaning + variable)


def _command_section(context: click.Context, shared: list[str]) -> Iterator[str]:
    command = context.command
    entries = {_entry(option, context): option.opts[0] for option in _options(context)}
    usage = command.collect_usage_pieces(context)[1:]
    usage += [f"[{name}]" for entry, name in entries.items() if entry in shared]
    yield f"## {context.command_path}"
    yield f"`{' '.join([context.command_path, *usage])}`"
    for text in filter(None, (command.help, command.epilog)):
        for paragraph in cleandoc(text).split("\n\n"):
            # Click keeps the lines of a paragraph that starts with \b.
            if paragraph.startswith("\b"):
                yield f"```text{paragraph[1:]}\n```"
            else:
                yield re.sub(r"\S*<\w+>\S*(?<!\.)", r"`\g<0>`", " ".join(paragraph.split()))
    if own := [entry for entry in entries if entry not in shared]:
        yield "\n".join(own)


def columns_page() -> str:
    parts = ["# Columns", _COLUMNS_KEY, _GENERATED]
    defined_in: dict[Column, str] = {}
    for table in _TABLES:
        parts += _table_section(table, defined_in)
    return "\n\n".join(parts) + "\n"


def _table_section(table: Table, defined_in: dict[Column, str]) -> Iterator[str]:
    """A column that an earlier table has is only named. `defined_in` gains the others."""
    own, repeated = [], {}
    for column in table.columns:
        if column.name != tables.in_pixels(column.name):
            continue
        if (first := defined_in.setdefault(column, table.name)) == table.name:
            own.append(column)
        else:
            repeated.setdefault(first, []).append(_with_twin(column, table))
    references = (f"As in `{first}`: {', '.join(names)}." for first, names in repeated.items())
    yield f"## {table.name}"
    yield " ".join([table.comment, *references])
    if own:
        yield "\n".join(
            _item(", ".join(_with_twin(column, table) for column in alike) + kind, definition)
            for (kind, definition), alike in groupby(own, _kind_and_definition)
        )


def _with_twin(column: Column, table: Table) -> str:
    """`area_px/cm2`, for a column in pixels that has a twin in cm."""
    twins = (each.name for each in table.columns if tables.in_pixels(each.name) == column.name)
    stem = column.name.rpartition("_px")[0] + "_"
    endings = (name.removeprefix(stem) for name in twins if name != column.name)
    return f"`{'/'.join([column.name, *endings])}`"


def _kind_and_definition(column: Column) -> tuple[str, str]:
    name, sql_type, comment = column
    for phrase, mark in _SAID_BY_THE_KEY.items():
        comment = re.sub(phrase, mark, comment)
    if name.endswith(("_a", "_b")):
        comment = re.sub(r"group [AB]\b", "each group", comment)
    return "" if sql_type == "DOUBLE" else f" ({sql_type.lower()})", comment


def _item(names: str, meaning: str) -> str:
    return f"- {names}: " + " ".join(meaning.split()).replace("*", r"\*")


PAGES = {"commands.md": commands_page, "columns.md": columns_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8", newline="\n")
