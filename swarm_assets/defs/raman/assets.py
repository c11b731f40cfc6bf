"""spectral_datasets → preprocessed_spectra → models → evaluation and predictions → raman_tables."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import dagster as dg

from swarm_assets.defs.metadata import column_schema, partition_checks, picture
from swarm_assets.defs.resources import Data
from swarm_assets.raman import tables
from swarm_assets.raman.datasets import (
    Dataset,
    derived_path,
    load_dataset,
    report_path,
    update_dataset,
)
from swarm_assets.raman.inventory import fingerprint, take_inventory

if TYPE_CHECKING:
    from swarm_assets.raman.fits import Study

datasets = dg.DynamicPartitionsDefinition(name="spectral_datasets")
_STEP: dict[str, Any] = {"partitions_def": datasets, "group_name": "raman", "code_version": "1"}
_NOTES_LISTED = 50


@contextmanager
def _held(context: dg.AssetExecutionContext, data: Data) -> Iterator[Dataset]:
    """The run's data set, which no other run works on meanwhile."""
    with data.folder.lock(f"dataset-{context.partition_key}"):
        yield load_dataset(data.folder, context.partition_key)


def _studies(data: Data, dataset: Dataset) -> "list[Study]":
    from swarm_assets.raman.fits import plan_studies

    return plan_studies(data.folder, dataset)


def _listed(notes: list[str]) -> dg.MetadataValue:
    more = [f"And {len(notes) - _NOTES_LISTED} more."] * (len(notes) > _NOTES_LISTED)
    return dg.MetadataValue.json(notes[:_NOTES_LISTED] + more)


def _all_read(asset: str, rejected: dict[str, str]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not rejected,
        asset_key=asset,
        check_name="every_file_used",
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"rejected": _listed([f"{file}: {why}" for file, why in rejected.items()])},
    )


_EVERY_FILE = "Every file could be read and suits the model."


@dg.asset(**_STEP)
def spectral_datasets(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """The instrument files in a folder, with their labels, groups and samples. Never changed."""
    dataset = load_dataset(data.folder, context.partition_key)
    members = take_inventory(data.folder, dataset).members
    return dg.MaterializeResult(
        metadata={
            "folder": dg.MetadataValue.path(dataset.source),
            "files": len(members),
            "labels": len({member.label for member in members} - {""}),
            "groups": len({member.group for member in members} - {""}),
        }
    )


@dg.asset(
    **_STEP,
    deps=[spectral_datasets],
    check_specs=partition_checks(
        "preprocessed_spectra",
        datasets,
        every_file_used=_EVERY_FILE,
        no_leak="No group, sample or file is on both sides of a split in the headline score.",
    ),
)
def preprocessed_spectra(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """Labelled spectra on one axis: checked, despiked, baseline-corrected, smoothed, normalised."""
    from swarm_assets.spectra.split import codes, straddling

    with _held(context, data) as dataset:
        study = _studies(data, dataset)[0]
    library, headline = study.library, study.validations[0]
    units = {"files": codes(library.digests)} | {
        f"{kind}s": library.design.units(kind) for kind in ("sample", "group")
    }
    leaks = {name: straddling(each, headline.masks) for name, each in units.items()}
    axis = library.preprocessing.wavenumbers
    return dg.MaterializeResult(
        metadata={
            "spectra": len(library.design),
            "refused": int((~library.roster.usable).sum()),
            "by class": dict(Counter(library.roster.of_usable("label"))),
            "axis": f"{len(axis)} points, {axis[0]:.0f} to {axis[-1]:.0f} cm⁻¹",
            "came preprocessed": library.preprocessing.preprocessed,
        },
        check_results=[
            _all_read("preprocessed_spectra", library.roster.rejected),
            dg.AssetCheckResult(
                passed=not any(leaks.values()) and library.design.groups is not None,
                check_name="no_leak",
                severity=dg.AssetCheckSeverity.WARN,
                description=headline.note,
                metadata={f"{name} on both sides": count for name, count in leaks.items()},
            ),
        ],
    )


@dg.asset(**_STEP, deps=[preprocessed_spectra])
def ramannet_pretrained(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """RamanNet after ten epochs (on Bacteria-ID's reference set), or the model to fine-tune."""
    metadata: dict[str, Any] = {}
    with _held(context, data) as dataset:
        for study in _studies(data, dataset):
            if "ramannet" in study.recipes:
                accuracy = study.pretrained(study.library.test)["accuracy"]
                metadata[f"{study.task}: validation accuracy"] = accuracy.round(4).tolist()
    return dg.MaterializeResult(metadata=metadata | {"started from": dataset.base or "nothing"})


def _fit(context: dg.AssetExecutionContext, data: Data, *, ramannet: bool) -> dg.MaterializeResult:
    from swarm_assets.models.raman.recipes import size

    metadata = {}
    with _held(context, data) as dataset:
        for study in _studies(data, dataset):
            for recipe in study.recipes:
                if recipe.startswith("ramannet") == ramannet:
                    axis = study.library.preprocessing.wavenumbers
                    parameters = size(recipe, study.final(recipe), axis)[0]
                    metadata[f"{study.task}, {recipe}: parameters"] = parameters
    return dg.MaterializeResult(metadata=metadata)


@dg.asset(**_STEP, deps=[ramannet_pretrained])
def ramannet_finetuned(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """The paper's five fine-tuned RamanNets, and its best of five on augmented spectra if asked."""
    return _fit(context, data, ramannet=True)


@dg.asset(**_STEP, deps=[preprocessed_spectra])
def raman_classifiers(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """The other recipes: the default blend, shrinkage LDA, and the ResNet if asked."""
    return _fit(context, data, ramannet=False)


@dg.asset(**_STEP, deps=[ramannet_finetuned, raman_classifiers])
def raman_evaluation(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """Every recipe scored on the same held-out spectra, calibrated, and registered in MLflow."""
    from swarm_assets.raman.pages import TRAINING_PAGE
    from swarm_assets.raman.reporting import evaluate_and_record

    with _held(context, data) as dataset:
        outcome = evaluate_and_record(data.folder, dataset)
    headline = outcome.scores[0]
    return dg.MaterializeResult(
        metadata={
            "model": outcome.model,
            "MLflow run": outcome.run_id,
            "accuracy": headline["accuracy"],
            "sample accuracy": headline["sample_accuracy"],
            "validation": f"{headline['validation']}. {headline['note']}",
            "notes": _listed(outcome.notes),
            "page": dg.MetadataValue.path(report_path(data.folder, dataset.id) / TRAINING_PAGE),
        }
        | {name.replace("_", " "): picture(png) for name, png in outcome.pictures.items()}
    )


@dg.asset(
    **_STEP,
    deps=[spectral_datasets, raman_evaluation],
    check_specs=partition_checks("spectrum_predictions", datasets, every_file_used=_EVERY_FILE),
)
def spectrum_predictions(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """An answer for each spectrum and a verdict for each sample, by the data set's model."""
    from swarm_assets.raman.identification import identify
    from swarm_assets.raman.pages import VERDICTS_PAGE, write_identification
    from swarm_assets.raman.publishing import ANSWERS, stage
    from swarm_assets.raman.registered import find_model

    folder = data.folder
    with _held(context, data) as dataset:
        version, model = find_model(folder, dataset.model)
        dataset = update_dataset(folder, dataset.id, model=version.label)
        inputs = fingerprint(folder, dataset)
        found = identify(take_inventory(folder, dataset), model, version.label)
        stage(derived_path(folder, dataset.id) / ANSWERS, found.results.rows(), inputs)
        write_identification(report_path(folder, dataset.id), dataset.id, found)
    verdicts = Counter(found.results.verdicts.get("verdict", ()))
    return dg.MaterializeResult(
        metadata={
            "model": version.label,
            "spectra": len(found.results.spectra.get("file", ())),
            "verdicts": {name or "refused": count for name, count in verdicts.items()},
            "notes": _listed(found.notes),
            "page": dg.MetadataValue.path(report_path(folder, dataset.id) / VERDICTS_PAGE),
        },
        check_results=[_all_read("spectrum_predictions", found.results.rejected)],
    )


@dg.asset(
    **_STEP,
    deps=[raman_evaluation, spectrum_predictions],
    kinds={"duckdb"},
    metadata={name: column_schema(table) for name, table in tables.BY_NAME.items()},
)
def raman_tables(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
    """Spectra, answers, verdicts and scores, in the same DuckDB file as the plates."""
    from swarm_assets.raman.publishing import publish

    with _held(context, data) as dataset:
        counts = publish(data.folder, dataset.id)
    return dg.MaterializeResult(metadata={f"{name} rows": rows for name, rows in counts.items()})


train_job = dg.define_asset_job(
    "raman_train",
    dg.AssetSelection.groups("raman") - dg.AssetSelection.assets(spectrum_predictions),
    description="Trains on a labelled folder of spectra, validates, and registers the models.",
)
identify_job = dg.define_asset_job(
    "raman_identify",
    [spectral_datasets, spectrum_predictions, raman_tables],
    description="Identifies a folder of spectra. It never trains.",
)
