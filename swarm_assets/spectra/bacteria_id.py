"""The Bacteria-ID data set of Ho et al. (2019): its files, isolates and treatment groups."""

from collections.abc import Collection

SUBSETS = ("reference", "finetune", "test")
RANGE_CM1 = (381.98, 1792.4)
NOT_CLINICAL = "Treatment groups are for research, not clinical advice."

# In the order of the labels in y_*.npy.
ISOLATES = (
    "C. albicans", "C. glabrata", "K. aerogenes", "E. coli 1",
    "E. coli 2", "E. faecium", "E. faecalis 1", "E. faecalis 2",
    "E. cloacae", "K. pneumoniae 1", "K. pneumoniae 2", "P. mirabilis",
    "P. aeruginosa 1", "P. aeruginosa 2", "MSSA 1", "MSSA 3",
    "MRSA 1 (isogenic)", "MRSA 2", "MSSA 2", "S. enterica",
    "S. epidermidis", "S. lugdunensis", "S. marcescens", "S. pneumoniae 2",
    "S. pneumoniae 1", "S. sanguinis", "Group A Strep.", "Group B Strep.",
    "Group C Strep.", "Group G Strep.",
)  # fmt: skip
_TREATED = {
    "Caspofungin": [0, 1],
    "Meropenem": [2, 3, 4, 8, 9, 10, 11, 22],
    "Daptomycin": [5],
    "Penicillin": [6, 7, 25, 26, 27, 28, 29],
    "TZP": [12, 13],
    "Vancomycin": [14, 15, 16, 17, 18, 20, 21],
    "Ciprofloxacin": [19],
    "Ceftriaxone": [23, 24],
}
TREATMENTS = {ISOLATES[label]: drug for drug, labels in _TREATED.items() for label in labels}
METHICILLIN = {name: name[:4] for name in ISOLATES if name.startswith(("MRSA", "MSSA"))}


def spectra_file(subset: str) -> str:
    return f"X_{subset}.npy"


def are_isolates(classes: Collection[str]) -> bool:
    """Only a model of all 30 has treatment groups: another lab's "P. mirabilis" is not theirs."""
    return set(classes) == set(ISOLATES)
