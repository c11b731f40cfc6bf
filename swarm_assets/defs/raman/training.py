"""spectral_libraries → preprocessed_spectra → fitted models → raman_evaluation → raman_scores."""

from typing import TYPE_CHECKING, Any

import dagster as dg

from swarm_assets.defs.metadata import column_schema, partition_checks, picture
from swarm_assets.defs.raman.steps import (
    EVERY_FILE,
    every_file_used,
    libraries,
    listed,
    source_files,
    step,
)
from swarm_assets.raman import tables
from swarm_assets.raman.datasets import Dataset, report_path
from swarm_assets.raman.reports import TRAINING_PAGE
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.raman.fits import Study


def _studies(folder: DataFolder, dataset: Dataset) -> "list[Study]":
    from swarm_assets.raman.fits import load_studies

    return load_studies(folder, dataset)


@step(libraries, "files")
def spectral_libraries(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """The files of a labelled folder that `swarm raman train` was given. Never changed."""
    return source_files(folder, dataset)


@step(
    libraries,
    "library",
    deps=[spectral_libraries],
    check_specs=partition_checks(
        "preprocessed_spectra",
        libraries,
        every_file_used=EVERY_FILE,
        no_leak="No group, sample or file is on both sides of a split in the headline score.",
    ),
)
def preprocessed_spectra(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """Labelled spectra on one axis: checked, despiked, baseline-corrected, smoothed, normalised."""
    from swarm_assets.raman.fits import preprocess_library
    from swarm_assets.spectra.split import straddling

    preprocess_library(folder, dataset)
    study = _studies(folder, dataset)[0]
    library, headline = study.library, study.validations[0]
    units = ("sample", "group")
    leaks = {f"{u}s": straddling(library.design.units(u), headline.masks) for u in units}
    axis = library.preprocessing.wavenumbers
    return dg.MaterializeResult(
        metadata={
            "spectra": len(library.usable),
            "refused": len(library.index) - len(library.usable),
            "by class": dict(library.usable["label"].value_counts(sort=True).iter_rows()),
            "axis": f"{len(axis)} points, {axis[0]:.0f} to {axis[-1]:.0f} cm⁻¹",
            "came preprocessed": library.preprocessing.preprocessed,
        },
        data_version=dg.DataVersion(library.fingerprint),
        check_results=[
            every_file_used("preprocessed_spectra", library.rejected),
            dg.AssetCheckResult(
                passed=not any(leaks.values()) and headline.name != "random",
                check_name="no_leak",
                severity=dg.AssetCheckSeverity.WARN,
                description=headline.note,
                metadata={f"{name} on both sides": count for name, count in leaks.items()},
            ),
        ],
    )


@step(libraries, "fits", deps=[preprocessed_spectra])
def ramannet_pretrained(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """RamanNet after ten epochs (on Bacteria-ID's reference set), or the model to fine-tune."""
    metadata: dict[str, Any] = {"started from": dataset.base or "nothing"}
    studies = [study for study in _studies(folder, dataset) if "ramannet" in study.recipes]
    for study in studies:
        study.pretrain()
        accuracy = study.pretrained(study.library.test)["accuracy"]
        metadata[f"{study.task}: validation accuracy"] = accuracy.round(4).tolist()
    version = dg.DataVersion(key_of([study.key for study in studies]))
    return dg.MaterializeResult(metadata=metadata, data_version=version)


@step(libraries, "fits", deps=[ramannet_pretrained])
def ramannet_finetuned(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """The paper's five fine-tuned RamanNets, and its best of five on augmented spectra if asked."""
    return _fit(_studies(folder, dataset), ramannet=True)


@step(libraries, "fits", deps=[preprocessed_spectra])
def raman_classifiers(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """The other recipes: the default blend, shrinkage LDA, and the ResNet if asked."""
    return _fit(_studies(folder, dataset), ramannet=False)


def _fit(studies: "list[Study]", *, ramannet: bool) -> dg.MaterializeResult:
    fits = [(s, r) for s in studies for r in s.recipes if r.startswith("ramannet") == ramannet]
    for study, recipe in fits:
        study.fit(recipe)
    return dg.MaterializeResult(
        metadata={"fitted": [f"{study.task}: {recipe}" for study, recipe in fits]},
        data_version=dg.DataVersion(key_of([(study.key, recipe) for study, recipe in fits])),
    )


@step(libraries, "evaluation", deps=[ramannet_finetuned, raman_classifiers])
def raman_evaluation(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """Every recipe scored on the same held-out spectra, calibrated, and registered in MLflow."""
    from swarm_assets.raman.training import evaluate_and_record

    chosen, version = evaluate_and_record(folder, _studies(folder, dataset))
    headline = chosen.evaluation.scores[0]
    return dg.MaterializeResult(
        metadata={
            "model": chosen.version.label,
            "MLflow run": chosen.version.run_id,
            **{n.replace("_", " "): headline[n] for n in ("accuracy", "chance", "sample_accuracy")},
            "validation": f"{headline['validation']}. {headline['note']}",
            "warning": headline["warning"] or "none",
            "notes": listed(chosen.study.library.messages()),
            "page": dg.MetadataValue.path(report_path(folder, dataset.id) / TRAINING_PAGE),
        }
        | {name.replace("_", " "): picture(png) for name, png in chosen.pictures.items()},
        data_version=dg.DataVersion(version),
    )


def publish_rows(folder: DataFolder, dataset: Dataset, *, held_out: bool) -> dg.MaterializeResult:
    from swarm_assets.raman.publishing import publish

    counts, version = publish(folder, dataset.id, held_out=held_out)
    metadata = {f"{name} rows": rows for name, rows in counts.items()}
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))


@step(
    libraries,
    "tables",
    deps=[raman_evaluation],
    kinds={"duckdb"},
    metadata={table.name: column_schema(table) for table in (tables.SCORES, tables.CLASS_SCORES)},
)
def raman_scores(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """A library's scores and held-out answers, in the same DuckDB file as the plates."""
    return publish_rows(folder, dataset, held_out=True)


train_job = dg.define_asset_job(
    "raman_train",
    dg.AssetSelection.groups("raman_training"),
    description="Trains on a library of labelled spectra, validates, and registers the models.",
)
