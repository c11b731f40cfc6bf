"""RamanSPy with scikit-learn, on the sets and folds of `benchmarks.raman_accuracy`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.peers.peer import remembered, run
from benchmarks.raman_accuracy import SETS, read, right_by_baseline
from swarm_assets.models.raman.validation import plan_validations


def _accuracies(name: str) -> dict[str, float]:
    """Refused spectra count as wrong, as they do for us."""
    library = read(name)
    spectra, labels = library.spectra, library.design.labels
    folds = plan_validations(library.design, library.classes, library.test)[0].masks
    with tempfile.TemporaryDirectory() as folder:
        given, treated = Path(folder, "given.npz"), Path(folder, "treated.npz")
        np.savez(given, intensities=spectra.cleaned, wavenumbers=spectra.wavenumbers)
        run("ramanspy", given, treated)
        with np.load(treated) as stored:
            # One factor for all: on values as small as RamanSPy's, a default penalty underfits.
            protocols = {protocol: values / values.std() for protocol, values in stored.items()}
    return {
        f"{protocol}, {title}": right / len(library.index)
        for protocol, values in protocols.items()
        for title, right in right_by_baseline(values, labels, folds).items()
    }


def table() -> Iterator[str]:
    sets = {n: remembered(f"ramanspy_{Path(n).name}", partial(_accuracies, n)) for n in SETS}
    overall = max(sets[SETS[0]], key=lambda choice: sum(each[choice] for each in sets.values()))
    yield f"| Set | RamanSPy, best for the set | Best for all sets: {overall} |\n|---|---|--:|"
    for name, accuracies in sets.items():
        best = max(accuracies, key=accuracies.get)
        yield f"| {name} | {accuracies[best]:.1%}, {best} | {accuracies[overall]:.1%} |"
