"""The default Raman model on real spectra in `../shared`, beside plain scikit-learn baselines.

Run as `python -m benchmarks.raman_accuracy [baselines] [strangers] [quality]`; by default all.
"""

import sys
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import savgol_filter
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.models.raman.validation import Validation
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.evaluation import Evaluation, evaluate, learn_familiarity
from swarm_assets.raman.fits import Study
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.library import Library, read_library
from swarm_assets.spectra.filters import flexible_baseline
from swarm_assets.store.folder import DataFolder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "raman"
SETS = ("six_species", *(f"other_labs/{name}" for name in ("media", "saliva", "mice", "algae")))
BASELINES = {
    "shrinkage LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "PCA-LDA": make_pipeline(PCA(20, random_state=0), LinearDiscriminantAnalysis()),
    "logistic regression": LogisticRegression(max_iter=2000, tol=1e-3),
    "RBF SVM": SVC(),
    "RBF SVM, C = 10": SVC(C=10),
}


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


def right_by_baseline(values: Array, labels: Array, folds: list[BoolArray]) -> dict[str, int]:
    return {
        title: sum(
            int(np.sum(model.fit(values[~out], labels[~out]).predict(values[out]) == labels[out]))
            for out in folds
        )
        for title, model in BASELINES.items()
    }


def baselines() -> None:
    """Refused spectra count as wrong for all."""
    print("| Set | Default | Best baseline | Warning |\n|---|--:|---|---|")
    for name in SETS:
        library = read(name)
        ours, axis, labels = train(library), library.spectra.wavenumbers, library.design.labels
        kept = (axis >= 600) & (axis <= 1800)
        values = savgol_filter(library.spectra.cleaned[:, kept], 9, 3)
        values = scale((values - flexible_baseline(values, axis[kept])).astype(float), axis=1)
        right = right_by_baseline(values, labels, ours.held_out[0].validation.masks)
        best, row = max(right, key=right.__getitem__), ours.scores[0]
        theirs = f"{right[best] / len(library.index):.1%}, {best}"
        print(f"| {name} | {row['accuracy_with_refused']:.1%} | {theirs} | {row['warning']} |")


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
    for part in (baselines, strangers, quality):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
