"""The Bacteria-ID data set as a library: its three arrays, their subsets and their isolates."""

from dataclasses import replace

import polars as pl

from swarm_assets.errors import UserError
from swarm_assets.raman.inventory import Inventory
from swarm_assets.spectra.bacteria_id import ISOLATES, SUBSETS, spectra_file


def as_subsets(inventory: Inventory) -> Inventory | None:
    """The three arrays alone, each a group named for its subset; None for any other data set."""
    by_file = {member.file: member for member in inventory.members}
    if not all(spectra_file(subset) in by_file for subset in SUBSETS):
        return None
    members = [by_file[spectra_file(s)]._replace(cells={"group": s}) for s in SUBSETS]
    return replace(inventory, members=members)


def with_isolates(index: pl.DataFrame) -> pl.DataFrame:
    """The labels, which the arrays give as numbers, by name."""
    names = {str(number): name for number, name in enumerate(ISOLATES)}
    faulty = index.filter(~pl.col("label").is_in(list(names)))["group"]
    if len(faulty):
        raise UserError(f"y_{faulty[0]}.npy needs a whole number from 0 to 29 for each spectrum.")
    return index.with_columns(pl.col("label").replace_strict(names))
