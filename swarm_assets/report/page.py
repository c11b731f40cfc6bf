"""`reports/<experiment>/report.html`, which needs no other file, and its figures as SVG."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from importlib import resources
from pathlib import Path

import jinja2

from swarm_assets.compare import wording
from swarm_assets.compare.comparison import compare_saved, describe
from swarm_assets.compare.groups import Grouping, default_request
from swarm_assets.compare.measures import find_measure
from swarm_assets.compare.study import Dish, Study, load_study, rows_of
from swarm_assets.house_style import page_css
from swarm_assets.measuring.experiments import SETTINGS, Experiment, free_name
from swarm_assets.measuring.links import review_url
from swarm_assets.measuring.samples import SAMPLE_NOTES, list_by_kind
from swarm_assets.report import gallery
from swarm_assets.report.figures import growth
from swarm_assets.report.figures.groups import group_figure
from swarm_assets.report.figures.rings import ring_figure
from swarm_assets.report.figures.sectors import Sectors, sector_figure
from swarm_assets.report.figures.svg import Figure
from swarm_assets.report.methods import methods_paragraph, versions
from swarm_assets.store.database import literal, select
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import place_files

_KINETICS = ("lag", "speed", "period", "swarming", "consolidation", "time_to_cover")
_NAMED_AT_MOST = 200


def report_path(folder: DataFolder, experiment_id: str) -> Path:
    return folder.reports / experiment_id / "report.html"


def write_report(folder: DataFolder, experiment: Experiment) -> list[Figure]:
    study = load_study(folder, [experiment.id])
    made, faults = compare_saved(study, experiment)
    shown = [c for c in made or [describe(study, default_request(study))] if c.grouping.groups]
    picture_of = partial(gallery.thumbnail_uri, folder)
    sections = [(comparison, group_figure(comparison, picture_of)) for comparison in shown]
    further = _further_figures(folder, study, shown[0].grouping) if shown else []
    figures = [figure for _, figure in sections] + further
    files = _write_figures(report_path(folder, experiment.id).parent / "figures", figures)
    notes = select(folder, SAMPLE_NOTES.name, experiment=experiment.id)
    script = resources.files(__package__).joinpath("templates/report.js").read_text("utf-8")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("report.html.jinja").render(
        style=page_css(),
        experiment=experiment,
        study=study,
        counts=Counter(
            "excluded" if p["excluded"] is not None else p["status"] for p in study.plates
        ),
        problems=faults + _listed([(n["kind"], n["subject"]) for n in notes if n["problem"]]),
        remarks=_listed([(n["kind"], n["subject"]) for n in notes if not n["problem"]]),
        sections=sections,
        tested=bool(made),
        further=further,
        figures=figures,
        files=files,
        kinetics=_kinetics_table(study),
        cards=gallery.gallery_cards(folder, study),
        methods=methods_paragraph(experiment, study, made),
        settings={k: v for k in SETTINGS if k != "source" and (v := getattr(experiment, k))},
        versions=versions(),
        review=review_url(experiment.id),
        wording=wording,
        listed=_listed,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_atomically(report_path(folder, experiment.id), page, durable=False)
    return figures


def _listed(pairs: list[tuple[str, str]]) -> list[str]:
    return list_by_kind(pairs, _NAMED_AT_MOST)


def _write_figures(place: Path, figures: list[Figure]) -> dict[str, str]:
    """Returns each figure's file name. Those of the last report that are not among them go."""
    stems: dict[str, str] = {}
    for figure in figures:
        stems[figure.name] = free_name(figure.name.replace(" ", "-"), stems.values())
    files = {name: f"{stem}.svg" for name, stem in stems.items()}
    place_files(place, {files[figure.name]: figure.svg.encode() for figure in figures})
    return files


def _further_figures(folder: DataFolder, study: Study, grouping: Grouping) -> list[Figure]:
    (experiment,), unit = study.experiments, study.length_unit
    lists = ", ".join(
        f"list({name} ORDER BY direction_deg)"
        for name in ("direction_deg", f"mean_radius_{unit}", "reached_rim")
    )
    rows = rows_of(folder, experiment, "sectors", lists, f"mean_radius_{unit} IS NOT NULL")
    sectors = {plate_id: Sectors(*columns) for plate_id, *columns in rows}
    figures = [ring_figure(grouping, unit), sector_figure(grouping, sectors, unit)]
    if dishes := [dish for dish in study.dishes if len(dish.frames) > 1]:
        phases = select(folder, "phases", experiment=experiment)
        figures[:0] = [
            growth.growth_figure(dishes, grouping, unit),
            growth.kymograph_figure(dishes, _profiles(folder, experiment, dishes), phases, unit),
        ]
    return [figure for figure in figures if figure]


def _profiles(
    folder: DataFolder, experiment: str, dishes: Sequence[Dish]
) -> dict[str, growth.Profile]:
    shown = [frame["plate_id"] for dish in dishes[: growth.MAX_KYMOGRAPHS] for frame in dish.frames]
    lists = "list(radius_px ORDER BY radius_px), list(mean_intensity ORDER BY radius_px)"
    where = f"plate_id IN ({', '.join(map(literal, shown))})"
    rows = rows_of(folder, experiment, "profiles", lists, where)
    return {plate_id: (radii_px, levels) for plate_id, radii_px, levels in rows}


def _kinetics_table(study: Study) -> wording.TextTable | None:
    dishes = [dish for dish in study.dishes if dish.kinetics]
    if not dishes:
        return None
    measures = [find_measure(name, study.length_unit) for name in _KINETICS]
    marks: dict[str, int] = {}
    rows = []
    for dish in dishes:
        notes = filter(None, (dish.kinetics["notes"] or "").split("; "))
        own = ",".join(str(marks.setdefault(note, len(marks) + 1)) for note in notes)
        numbers = (wording.show_number(dish.kinetics[measure.name]) for measure in measures)
        rows.append([dish.name, *numbers, own])
    header = ["Dish", *(measure.label for measure in measures), "notes"]
    return wording.TextTable(header, rows, 1, [f"{at}. {note}" for note, at in marks.items()])
