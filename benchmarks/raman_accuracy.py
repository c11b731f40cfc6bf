"""The default Raman model on real spectra in `../shared`. For other tools, see `benchmarks.peers`.

Run as `python -m benchmarks.raman_accuracy [scores] [strangers] [quality]`; by default all.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cached_property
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


def strangers() -> None:
    """Each model learns its limits from its own training spectra alone."""
    library = read(SETS[0])

    def named_with_ok(left_out: BoolArray) -> list[bool]:
        """For each sample that is left out and gets an ok, whether it is right."""
        others = library.usable.filter(~left_out)
        model = train(replace(library, index=others, spectra=library.spectra[~left_out])).model
        spectra, rows = library.spectra[left_out], library.usable.filter(left_out)
        judged = model.probabilities(spectra), model.distances(spectra)
        answers = model.answer(*judged, rows["sample_code"].to_numpy()).by_sample
        truth = rows.unique("sample_code").sort("sample_code")["label"].to_numpy()
        is_ok = answers["doubts"] == ""
        return (answers["verdict"] == truth)[is_ok].tolist()

    total = library.usable["sample_code"].n_unique()
    for column, title in (("label", "species"), ("group", "replicate")):
        names = library.usable[column]
        passed = [r for name in names.unique() for r in named_with_ok((names == name).to_numpy())]
        print(f"A {title} left out: {len(passed)} of {total} samples ok, {sum(passed)} rightly.")


def quality() -> None:
    for kind in ("good", "bad", "glass"):
        refused = read(f"other_labs/signal_quality/{kind}").index.select(pl.col("refused") != "")
        print(f"{kind}: {refused.sum().item()} of {len(refused)} distinct spectra refused.")


if __name__ == "__main__":
    for part in (scores, strangers, quality):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
