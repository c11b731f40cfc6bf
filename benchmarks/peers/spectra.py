"""RamanSPy with scikit-learn, on the sets and folds of `benchmarks.raman_accuracy`."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.peers.peer import remembered, run
from benchmarks.raman_accuracy import SETS, read, train
from swarm_assets.arrays import Array, BoolArray
from swarm_assets.models.raman.blend import inner_folds
from swarm_assets.models.raman.validation import plan_validations
from swarm_assets.spectra.preprocess import Prepared

TITLES = ("Six species", "Two media", "Saliva", "Mouse tissue", "Algae")
CLASSIFIERS = {
    "shrinkage LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "PCA-LDA": make_pipeline(PCA(20, random_state=0), LinearDiscriminantAnalysis()),
    "logistic regression": LogisticRegression(max_iter=2000, tol=1e-3),
    "RBF SVM": SVC(),
    "RBF SVM, C = 10": SVC(C=10),
}


def _treated(spectra: Prepared) -> tuple[dict[str, Array], float]:
    """By protocol, and the CPU seconds of all but "stacked"."""
    with tempfile.TemporaryDirectory() as folder:
        given, treated = Path(folder, "given.npz"), Path(folder, "treated.npz")
        np.savez(given, intensities=spectra.cleaned, wavenumbers=spectra.wavenumbers)
        run("ramanspy", given, treated)
        with np.load(treated) as stored:
            protocols = dict(stored)
    cpu_s = float(protocols.pop("cpu_s"))
    # One factor for all: on values as small as RamanSPy's, a default penalty underfits.
    return {name: values / values.std() for name, values in protocols.items()}, cpu_s


def _right(pairs: dict[str, Any], labels: Array, rows: Array, masks: list[BoolArray]) -> Counter:
    """How many of `rows` each pair gets right, as each of `masks` is left out of them in turn."""
    right: Counter = Counter()
    for name, (values, model) in pairs.items():
        for learnt, held in ((rows[~mask], rows[mask]) for mask in masks):
            answers = model.fit(values[learnt], labels[learnt]).predict(values[held])
            right[name] += int(np.sum(answers == labels[held]))
    return right


def _peer(name: str) -> dict[str, Any]:
    """Refused spectra count as wrong, as they do for us."""
    library = read(name)
    design, rows = library.design, np.arange(len(library.design))
    protocols, cpu_s = _treated(library.spectra)
    stacked = protocols.pop("stacked")
    pairs = {f"{p}, {c}": (protocols[p], CLASSIFIERS[c]) for p in protocols for c in CLASSIFIERS}
    masks = plan_validations(design, library.classes, library.test)[0].masks

    start, chosen = time.process_time(), Counter()
    for mask in masks:
        inner = _right(pairs, design.labels, rows[~mask], inner_folds(design[~mask])[1])
        best = inner.most_common(1)[0][0]
        chosen += _right({best: pairs[best]}, design.labels, rows, [mask])
    cpu_s += time.process_time() - start

    def shares(pairs: dict[str, Any]) -> dict[str, float]:
        right = _right(pairs, design.labels, rows, masks)
        return {pair: count / len(library.index) for pair, count in right.items()}

    return {
        "chosen": chosen.total() / len(library.index),
        "cpu_s": cpu_s,
        "pairs": shares(pairs),
        "stacked": shares({title: (stacked, model) for title, model in CLASSIFIERS.items()}),
    }


def table() -> Iterator[str]:
    yield (
        "| Set | `blend` | Peer, chosen | Peer, hindsight | Stacked | CPU s: ours; peer |"
        "\n|---|--:|--:|--:|--:|--:|"
    )
    for name, title in zip(SETS, TITLES, strict=True):
        with threadpool_limits(1):
            peer = remembered(f"raman_{Path(name).name}", partial(_peer, name))
            start = time.process_time()
            ours = train(read(name)).scores[0]["accuracy_with_refused"]
            cpu_s = time.process_time() - start
        shares = ours, peer["chosen"], max(peer["pairs"].values()), max(peer["stacked"].values())
        cells = " | ".join(f"{share:.1%}" for share in shares)
        yield f"| {title} | {cells} | {cpu_s:.0f}; {peer['cpu_s']:.0f} |"


if __name__ == "__main__":
    for line in table():
        print(line, flush=True)
