"""The Raman tables."""

from swarm_assets.spectra.bacteria_id import NOT_CLINICAL
from swarm_assets.store.database import Column, Table

_DATASET = Column("dataset", "VARCHAR", "The folder of spectra, by its name in datasets/.")
_FILE = Column("file", "VARCHAR", "Path within the data set.")
_SPECTRUM = Column("spectrum", "INTEGER", "Place in the file, from 0.")
_SAMPLE = Column(
    "sample", "VARCHAR", "The stated sample; or else the file, or its rows of one label and group."
)
_LABEL = Column("label", "VARCHAR", "The stated class, if any.")
_GROUP = Column("group", "VARCHAR", "The independent culture, patient or day, if stated.")
_REFUSED = Column("refused", "VARCHAR", "Why the spectrum was not used; null if it was.")
_MODEL = Column("model", "VARCHAR", "The registered model, as name:version.")
_BEST = Column("best_match", "VARCHAR", "The likeliest class, even where the answer is unknown.")
_DOUBT = (
    Column("status", "VARCHAR", "ok; review if flagged or unknown; refused. Null if not scored."),
    Column("flags", "VARCHAR", "Reasons for doubt, joined by '; '."),
    Column("held_out", "BOOLEAN", "From validation: answered by a fit that had not seen it."),
)
_SCORED = (
    _DATASET,
    _MODEL,
    Column("recipe", "VARCHAR", "How the model was trained."),
    Column("is_default", "BOOLEAN", "The data set's chosen model, on the classes as labelled."),
    Column("task", "VARCHAR", f"class; for Bacteria-ID, treatment or methicillin. {NOT_CLINICAL}"),
    Column("validation", "VARCHAR", "grouped (whole groups left out), random (optimistic), test."),
)
_CAUGHT = "called unknown when that class is left out of training and 95% of known spectra are kept"

SPECTRA = Table(
    "spectra",
    "One row for each spectrum that was read.",
    [
        _DATASET,
        _FILE,
        _SPECTRUM,
        Column("name", "VARCHAR", "Its heading or position in the file, if any."),
        _SAMPLE,
        _LABEL,
        _GROUP,
        Column("laser_nm", "DOUBLE", "Laser wavelength in nm, where the file says."),
        Column("instrument", "VARCHAR", "The instrument, where the file says."),
        _REFUSED,
    ],
)
PREDICTIONS = Table(
    "spectrum_predictions",
    "One row for each spectrum, with its answer. After training, the answers are held-out ones.",
    [
        _DATASET,
        _FILE,
        _SPECTRUM,
        _SAMPLE,
        _LABEL,
        Column("predicted", "VARCHAR", "The class, or 'unknown'; null if refused."),
        _BEST,
        Column(
            "confidence", "DOUBLE", "Chance, 0 to 1, that best_match is right. Less if unknown."
        ),
        Column("strangeness", "DOUBLE", "Distance from the nearest class; above 1 is unknown."),
        _REFUSED,
        *_DOUBT,
        _MODEL,
    ],
)
VERDICTS = Table(
    "sample_verdicts",
    "One row for each sample of spectra.",
    [
        _DATASET,
        _SAMPLE,
        _LABEL,
        _GROUP,
        Column("verdict", "VARCHAR", "The class most spectra match; 'unknown' if most are."),
        _BEST,
        Column("vote_share", "DOUBLE", "Share of its spectra, 0 to 1, that match best_match."),
        Column("confidence", "DOUBLE", "Its spectra's mean probability of best_match, 0 to 1."),
        Column("runner_up", "VARCHAR", "The second class by votes, then by probability."),
        Column("runner_up_share", "DOUBLE", "Share of its spectra, 0 to 1, that match runner_up."),
        Column("unknown_share", "DOUBLE", "Share of its spectra, 0 to 1, that are unknown."),
        Column("spectra", "INTEGER", "Spectra that voted."),
        Column("refused_spectra", "INTEGER", "Spectra that could not be used."),
        Column("treatment_research_only", "VARCHAR", f"Of a Bacteria-ID isolate. {NOT_CLINICAL}"),
        *_DOUBT,
        _MODEL,
    ],
)
REJECTED = Table(
    "rejected_spectra",
    "One row for each file of which no spectrum could be used.",
    [_DATASET, _FILE, Column("reason", "VARCHAR", "The cause, and the way out.")],
)
SCORES = Table(
    "raman_scores",
    "One row for each model, task and validation. Best matches are scored, refusals are not.",
    [
        *_SCORED,
        Column("split_by", "VARCHAR", "What was kept whole: group, sample or spectrum."),
        Column("grouped_by", "VARCHAR", "Where the groups came from."),
        Column("accuracy", "DOUBLE", "Share of held-out spectra, 0 to 1, matched rightly."),
        Column("accuracy_low", "DOUBLE", "Its 95% interval, from resampling whole samples."),
        Column("accuracy_high", "DOUBLE", "The upper end of that interval."),
        Column("spectra", "INTEGER", "Held-out spectra."),
        Column("accuracy_with_refused", "DOUBLE", "The same, with refused spectra as wrong."),
        Column("balanced_accuracy", "DOUBLE", "Mean recall of the classes, 0 to 1."),
        Column("chance", "DOUBLE", "Accuracy, 0 to 1, of always naming the largest class."),
        Column("beats_chance", "BOOLEAN", "Balanced accuracy is above guessing (one-sided 5%)."),
        Column("positive_label", "VARCHAR", "Of two classes, the one that sensitivity is of."),
        Column("sensitivity", "DOUBLE", "Recall, 0 to 1, of positive_label."),
        Column("specificity", "DOUBLE", "Recall, 0 to 1, of the other class."),
        Column("sample_accuracy", "DOUBLE", "Share of samples, 0 to 1, whose vote is right."),
        Column("sample_accuracy_low", "DOUBLE", "Its 95% Wilson interval."),
        Column("sample_accuracy_high", "DOUBLE", "The upper end of that interval."),
        Column("samples_right", "INTEGER", "Samples whose vote is right."),
        Column("samples", "INTEGER", "Held-out samples."),
        Column("member_mean", "DOUBLE", "Mean accuracy of five networks alone, as in the paper."),
        Column("member_sd", "DOUBLE", "The SD of those five accuracies."),
        Column("mean_auc", "DOUBLE", "Area under the ROC curve, averaged over classes."),
        Column("calibration_error", "DOUBLE", "Mean gap, 0 to 1, of confidence and accuracy."),
        Column("unknown_caught", "DOUBLE", f"Mean share of a class {_CAUGHT}."),
        Column("parameters", "BIGINT", "Stored numbers of one network or classifier."),
        Column("macs", "BIGINT", "A network's multiply-accumulates for one spectrum."),
        Column("note", "VARCHAR", "What the figure can be trusted for."),
        Column("warning", "VARCHAR", "That it is at chance, or that the class is confounded."),
    ],
)
CLASS_SCORES = Table(
    "raman_class_scores",
    "One row for each model, validation and class.",
    [
        *_SCORED,
        Column("label", "VARCHAR", "The class."),
        Column("recall", "DOUBLE", "Share of its held-out spectra, 0 to 1, matched to it."),
        Column("recall_low", "DOUBLE", "Its 95% interval, from resampling whole samples."),
        Column("recall_high", "DOUBLE", "The upper end of that interval."),
        Column("auc", "DOUBLE", "Area under its ROC curve, against all other classes."),
        Column("spectra", "INTEGER", "Its held-out spectra."),
        Column("unknown_caught", "DOUBLE", f"Share of this class {_CAUGHT}."),
    ],
)
BY_NAME = {t.name: t for t in (SPECTRA, PREDICTIONS, VERDICTS, REJECTED, SCORES, CLASS_SCORES)}
