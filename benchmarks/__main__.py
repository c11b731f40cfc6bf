"""The tables of docs/speed.md: `python -m benchmarks [--quick] [PART]...`."""

import compileall
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

import swarm_assets
from benchmarks import conclusions, pictures, pipeline, raman, review
from benchmarks.timing import Command, Step, print_tables

PARTS = {
    "scans": pipeline.scans,
    "pictures": pictures.further_pictures,
    "film": pipeline.film,
    "bed": pipeline.bed,
    "large": pipeline.large,
    "conclusions": conclusions.steps,
    "review": review.steps,
    "raman": raman.commands,
}


def rows(parts: tuple[str, ...], quick: bool) -> Iterator[Command | Step]:
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            yield from PARTS[part](Path(scratch), quick)


@click.command()
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
@click.option("--quick", is_flag=True, help="Small sizes. The full ones need 5 GB of disk.")
def main(parts: tuple[str, ...], quick: bool) -> None:
    # As an install does.
    compileall.compile_dir(Path(swarm_assets.__file__).parent, quiet=1)
    print_tables(rows(parts or tuple(PARTS), quick))


if __name__ == "__main__":
    main()
