"""What the Raman commands print when they have finished."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from swarm_assets.cli.console import print_table
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.defs.raman.running import Outcome
    from swarm_assets.models.raman.model import Model
    from swarm_assets.raman.inspection import Inspection
    from swarm_assets.spectra.calibrate import Calibration

SAMPLES_SHOWN = 30


def _percent(share: float | None, places: int = 1) -> str:
    return "" if share is None else f"{share:.{places}%}"


def _interval(row: dict[str, Any], name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return _percent(row[name]) + ("" if low is None else f" ({100 * low:.1f} to {100 * high:.1f})")


def _echo_lines(lines: list[str]) -> None:
    for line in lines:
        click.echo(line)


def echo_inspection(found: "Inspection") -> None:
    for table in (found.files, found.classes):
        if len(table):
            print_table(table.to_dicts())
            click.echo()
    _echo_lines([*found.notes, *found.warnings, f"Page: {found.page}"])


def echo_training(folder: DataFolder, outcome: "Outcome") -> None:
    from swarm_assets.store.database import select

    dataset = outcome.dataset
    _echo_lines(outcome.notes)
    scores = select(folder, "raman_scores", dataset=dataset)
    headline = scores[0]
    several_tasks = len({row["task"] for row in scores}) > 1
    click.echo()
    print_table(
        [
            {"recipe": row["recipe"]}
            | ({"task": row["task"]} if several_tasks else {})
            | {
                "split": row["validation"] + " (optimistic)" * (row["validation"] == "random"),
                "spectra right (95% interval)": _interval(row, "accuracy"),
                "balanced": _percent(row["balanced_accuracy"]),
                "chance": _percent(row["chance"]),
                "samples right": f"{row['samples_right']} of {row['samples']}",
            }
            | ({"mean of five": _spread(row)} if several_tasks else {})
            for row in scores
        ]
    )
    _echo_lines(_remarks(scores))
    click.echo()
    chosen = {"dataset": dataset, "is_default": True, "validation": headline["validation"]}
    classes = select(folder, "raman_class_scores", **chosen)
    print_table([{"class": row["label"], "recall": _interval(row, "recall")} for row in classes])
    if (caught := headline["unknown_caught"]) is not None:
        click.echo(f"With one class left out of training, {caught:.0%} of it is called unknown.")
    passed = [row["verdict"] == row["label"] for row in outcome.verdicts if row["status"] == "ok"]
    if passed:
        count = headline["samples"]
        click.echo(f"{len(passed)} of {count} held-out samples are ok; {sum(passed)} rightly so.")
    click.echo(f"\n`swarm raman identify PATH` now uses {outcome.model}.")
    click.echo(f"Pictures and scores: {outcome.page}")


def _remarks(scores: list[dict[str, Any]]) -> list[str]:
    """What the headline must be read with, and a note on each validation."""
    headline = scores[0]
    lines = [headline["warning"]] if headline["warning"] else []
    if headline["accuracy_with_refused"] < headline["accuracy"] - 1e-9:
        lines.append(f"With refused spectra as wrong: {headline['accuracy_with_refused']:.1%}.")
    if headline["positive_label"]:
        lines.append(
            f"For {headline['positive_label']}: sensitivity {headline['sensitivity']:.1%},"
            f" specificity {headline['specificity']:.1%}."
        )
    return lines + list(dict.fromkeys(f"{row['validation']}: {row['note']}" for row in scores))


def _spread(row: dict[str, Any]) -> str:
    mean, sd = row["member_mean"], row["member_sd"]
    return "" if mean is None else f"{mean:.1%} ± {sd:.1%}"


def echo_verdicts(folder: DataFolder, outcome: "Outcome", *, chose_model: bool) -> None:
    from swarm_assets.raman.datasets import TASK
    from swarm_assets.raman.reports import SPECTRA_CSV, VERDICTS_CSV
    from swarm_assets.store.catalogue import Catalogue

    _echo_lines(outcome.notes)
    verdicts = outcome.verdicts
    if not verdicts:
        return
    click.echo()
    print_table(
        [
            {
                "sample": row["sample"],
                "verdict": row["verdict"] or "refused",
                "status": row["status"],
                "votes": ""
                if row["verdict"] != row["best_match"]
                else _percent(row["vote_share"], 0),
                "runner-up": (
                    row["runner_up"] if row["verdict"] == row["best_match"] else row["best_match"]
                )
                or "",
                "doubts": row["flags"] or "",
            }
            for row in verdicts[:SAMPLES_SHOWN]
        ]
    )
    if len(verdicts) > SAMPLES_SHOWN:
        click.echo(f"... and {len(verdicts) - SAMPLES_SHOWN} more.")
    statuses = Counter(row["status"] for row in verdicts)
    spectra = sum(row["spectra"] + row["refused_spectra"] for row in verdicts)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    click.echo(f"\n{spectra:,} spectra, by {outcome.model}. Samples: {counts}.")
    default = Catalogue(folder.mlflow).default(TASK)
    if default not in (None, outcome.model) and not chose_model:
        click.echo(f"{outcome.dataset} keeps its model. To use the default, add --model {default}")
    page = outcome.page
    click.echo(f"Page: {page}\nTables: {page.with_name(VERDICTS_CSV)} and {SPECTRA_CSV}")


def echo_import(label: str, model: "Model") -> None:
    click.echo(f"Registered {label}, with {len(model.classes)} classes.")
    if model.preprocessing.needs_bare_array:
        click.echo(
            "A checkpoint does not say which way its axis runs, so this model reads only"
            " Bacteria-ID's own .npy files. For other spectra, import it with --wavenumbers."
        )
    click.echo(f"Use it with: swarm raman identify PATH --model {label}")


def echo_calibration(calibration: "Calibration") -> None:
    found, true = calibration.found_cm1, calibration.true_cm1
    click.echo(f"{calibration.material.capitalize()}; all in cm-1.")
    columns = {"band": true, "found": found, "error": found - true}
    columns["error after"] = calibration.corrected(found) - true
    print_table([{name: f"{v[i]:.1f}" for name, v in columns.items()} for i in range(len(true))])
    click.echo("To correct spectra by it, add --standard FILE to train, identify or convert.")
