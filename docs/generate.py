"""Write the reference pages from the code: `python docs/generate.py`."""

import re
from collections.abc import Iterator
from inspect import cleandoc
from pathlib import Path

import click

from swarm_assets.cli import main
from swarm_assets.cli.options import cluster_option, data_option, workers_option
from swarm_assets.compare.table import COMPARISONS
from swarm_assets.measuring import samples, tables
from swarm_assets.raman import tables as raman_tables
from swarm_assets.store.database import Column

_GENERATED = "`python docs/generate.py` writes this page from the code."
_SHARED = click.command()(data_option(workers_option(cluster_option(lambda: None)))).params
_TABLES = (
    *tables.BY_PLATE,
    *tables.BY_EXPERIMENT,
    samples.SAMPLES,
    samples.SAMPLE_COLUMNS,
    samples.SAMPLE_NOTES,
    COMPARISONS,
    *raman_tables.BY_NAME.values(),
)


def commands_page() -> str:
    root = click.Context(main, info_name="swarm")
    parts = [
        "# Commands",
        f"`swarm COMMAND --help` prints the same. {_GENERATED}",
        "These options are shared by the commands that list them:",
        _options_table(_SHARED, root),
    ]
    for context in _with_subcommands(root):
        parts += _command_section(context)
    return "\n\n".join(parts) + "\n"


def columns_page() -> str:
    parts = [
        "# Columns",
        "Every column of the [tables](tables.md). One in cm is its twin in pixels over the"
        f" [scale](measuring.md#scale), and is null without one. {_GENERATED}",
    ]
    defined_in: dict[Column, str] = {}
    for table in _TABLES:
        rows, repeated = [], {}
        for column in table.columns:
            if column.name != tables.in_pixels(column.name):
                continue
            twins = (c.name for c in table.columns if tables.in_pixels(c.name) == column.name)
            names = ", ".join(f"`{name}`" for name in twins)
            if (first := defined_in.setdefault(column, table.name)) == table.name:
                _, sql_type, comment = column
                rows.append((names, sql_type.lower(), comment))
            else:
                repeated.setdefault(first, []).append(names)
        parts += [f"## {table.name}", table.comment]
        parts += [f"As in `{first}`: {', '.join(names)}." for first, names in repeated.items()]
        if rows:
            parts.append(_markdown_table(("Column", "Type", "Definition"), rows))
    return "\n\n".join(parts) + "\n"


def _with_subcommands(context: click.Context) -> Iterator[click.Context]:
    if context.command.params or not isinstance(context.command, click.Group):
        yield context
    for name, command in sorted(getattr(context.command, "commands", {}).items()):
        yield from _with_subcommands(click.Context(command, context, name))


def _command_section(context: click.Context) -> Iterator[str]:
    command = context.command
    options = [each for each in command.params if isinstance(each, click.Option)]
    options = [each for each in options if not each.hidden]
    in_common = [(each.opts, each.envvar) for each in _SHARED]
    shared = [each for each in options if (each.opts, each.envvar) in in_common]
    usage = [context.command_path, *command.collect_usage_pieces(context)[1:]]
    usage += [f"[{each.opts[0]} {each.metavar}]" for each in shared]
    yield f"## {context.command_path}"
    yield f"`{' '.join(usage)}`"
    for text in filter(None, (command.help, command.epilog)):
        for paragraph in cleandoc(text).split("\n\n"):
            # Click keeps the lines of a paragraph that starts with \b.
            if paragraph.startswith("\b"):
                yield f"```text{paragraph[1:]}\n```"
            else:
                yield re.sub(r"\S*<\w+>\S*(?<!\.)", r"`\g<0>`", " ".join(paragraph.split()))
    if own := [each for each in options if each not in shared]:
        yield _options_table(own, context)


def _options_table(options: list[click.Parameter], context: click.Context) -> str:
    rows = []
    for option in options:
        names, meaning = option.get_help_record(context)
        names = re.sub(r"(INTEGER|FLOAT)( RANGE)?", "N", names)
        variable = f" Or set `{option.envvar}`." if option.envvar else ""
        rows.append((f"`{names}`", " ".join(meaning.split()) + variable))
    return _markdown_table(("Option", "Meaning"), rows)


def _markdown_table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    cells = ([re.sub(r"[|*]", r"\\\g<0>", cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))


PAGES = {"commands.md": commands_page, "columns.md": columns_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), "utf-8", newline="\n")
