"""Whether something other than the spectra gives their class away."""

import numpy as np
import polars as pl

_CLUES = {
    "axis": "the file's wavenumber axis",
    "session": "the day or batch",
    "instrument": "the instrument",
    "laser_nm": "the laser",
}


def find_confounds(index: pl.DataFrame) -> list[str]:
    """A sentence for each clue that tells the class of a unit from the other units alone.

    `index` has the usable spectra. A unit is a class's group, or without groups its sample.
    """
    has_groups = (index["group"] != "").all()
    unit, noun = ("group", "groups") if has_groups else ("sample_code", "samples")
    sentences = []
    for clue, words in _CLUES.items():
        units = index.unique(["label", unit], keep="first").select(
            "label", clue=pl.col(clue).cast(pl.String).fill_null("")
        )
        classes, labels = np.unique(units["label"], return_inverse=True)
        clues = np.unique(units["clue"], return_inverse=True)[1]
        counts = np.zeros((clues.max() + 1, len(classes)))
        np.add.at(counts, (clues, labels), 1)
        others = counts[clues] - np.eye(len(classes))[labels]
        own = others[np.arange(len(labels)), labels]
        # More than all other classes together: a clue that every class shares tells nothing.
        told = own > others.sum(axis=1) - own
        balanced = np.mean(np.bincount(labels, told) / np.bincount(labels))
        if balanced > (1 + 1 / len(classes)) / 2:
            sentences.append(
                f"Confounded: {words} alone gives the class of {told.sum()} of {len(told)} {noun},"
                " so the model may have learnt the measuring session, and not the class."
            )
    return sentences
