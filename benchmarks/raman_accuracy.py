"""The default Raman model on real spectra in `../shared`. For other tools, see `benchmarks.peers`.

Run as `python -m benchmarks.raman_accuracy [scores] [strangers] [small] [quality]`; by default all.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cached_property
from itertools import combinations, cycle
from pathlib import Path

import polars as pl

from swarm_assets.arrays import BoolArray
from swarm_assets.models.raman.validation import Validation
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.evaluation import Evaluation, evaluate, learn_familiarity
from swarm_assets.raman.fits import Study
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.library import Library
from swarm_assets.raman.preparing import read_library
from swarm_assets.store.folder import DataFolder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "raman"
SETS = ("six_species", *(f"other_labs/{name}" for name in ("media", "saliva", "mice", "algae")))


class GroupedStudy(Study):
    @cached_property
    def validations(self) -> list[Validation]:
        return super().validations[:1]


def read(name: str) -> Library:
    return read_library(take_inventory(DataFolder("data"), Dataset(id="", source=DATA / name)))


def train(library: Library) -> Evaluation:
    with tempfile.TemporaryDirectory() as home:
        study = GroupedStudy(Dataset(id="", source=DATA), library, Path(home))
        study.fit("blend")
        return evaluate(study, "blend", learn_familiarity(study))


def scores() -> None:
    """Refused spectra count as wrong."""
    print("| Set | Right | Warning |\n|---|--:|---|")
    for name in SETS:
        row = train(read(name)).scores[0]
        print(f"| {name} | {row['accuracy_with_refused']:.1%} | {row['warning'] or ''} |")


def named_with_ok(library: Library, left_out: BoolArray) -> list[bool]:
    """For each sample that is left out and gets an ok, whether it is right."""
    others = library.usable.filter(~left_out)
    model = train(replace(library, index=others, spectra=library.spectra[~left_out])).model
    spectra, rows = library.spectra[left_out], library.usable.filter(left_out)
    judged = model.probabilities(spectra), model.distances(spectra)
    answers = model.answer(*judged, rows["sample_code"].to_numpy()).by_sample
    truth = rows.unique("sample_code").sort("sample_code")["label"].to_numpy()
    is_ok = answers["doubts"] == ""
    return (answers["verdict"] == truth)[is_ok].tolist()


def strangers() -> None:
    """Each model learns its limits from its own training spectra alone."""
    library = read(SETS[0])
    total = library.usable["sample_code"].n_unique()
    for column, title in (("label", "species"), ("group", "replicate")):
        names = library.usable[column]
        masks = ((names == name).to_numpy() for name in names.unique())
        passed = [right for mask in masks for right in named_with_ok(library, mask)]
        print(f"A {title} left out: {len(passed)} of {total} samples ok, {sum(passed)} rightly.")


def small() -> None:
    """Every library of two and of three species, without one replicate, on all the rest."""
    library = read(SETS[0])
    labels, groups = library.usable["label"], library.usable["group"]
    species, replicates = sorted(labels.unique()), sorted(groups.unique())
    for size in (2, 3):
        chosen = list(combinations(species, size))
        masks = (
            ~(labels.is_in(own) & (groups != replicate)).to_numpy()
            for own, replicate in zip(chosen, cycle(replicates))
        )
        passed = [right for mask in masks for right in named_with_ok(library, mask)]
        unseen = len(chosen) * (len(species) - size) * len(replicates)
        print(
            f"{size} species: {sum(passed)} of {len(chosen) * size} known samples rightly ok;"
            f" {passed.count(False)} wrongly ok, with {unseen} of other species."
        )


def quality() -> None:
    for kind in ("good", "bad", "glass"):
        refused = read(f"other_labs/signal_quality/{kind}").index.select(pl.col("refused") != "")
        print(f"{kind}: {refused.sum().item()} of {len(refused)} distinct spectra refused.")


if __name__ == "__main__":
    for part in (scores, strangers, small, quality):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
