"""`reports/<experiment>/report.html`, which needs no other file, and its figures as SVG."""

import base64
import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import resources
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

import jinja2

from swarm_assets.compare import wording
from swarm_assets.compare.comparison import compare_saved, describe
from swarm_assets.compare.groups import Grouping, default_request
from swarm_assets.compare.study import Study, load_study, read_table
from swarm_assets.house_style import page_css
from swarm_assets.measuring import tables
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.links import review_url
from swarm_assets.measuring.samples import load_samples
from swarm_assets.report import gallery
from swarm_assets.report.figures import growth
from swarm_assets.report.figures.figure import Figure
from swarm_assets.report.figures.groups import group_figure
from swarm_assets.report.figures.rings import ring_figure
from swarm_assets.report.figures.sectors import sector_figure
from swarm_assets.report.methods import methods_paragraph, versions
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import place_files
from swarm_assets.store.settings import free_name


def report_path(folder: DataFolder, experiment_id: str) -> Path:
    return folder.reports / experiment_id / "report.html"


class Report(NamedTuple):
    """`figures` are SVG, by file name."""

    path: Path
    page: str
    figures: dict[str, bytes]

    def write(self) -> None:
        place_files(self.path.parent / "figures", self.figures)
        write_atomically(self.path, self.page, durable=False)


def compose_report(folder: DataFolder, experiment: Experiment) -> Report:
    """Nothing is written but caches."""
    study = load_study(folder, [experiment.id])
    made, faults = compare_saved(study, experiment)
    shown = [c for c in made or [describe(study, default_request(study))] if c.grouping.groups]
    sections = [(comparison, group_figure(comparison, folder)) for comparison in shown]
    further = _further_figures(folder, study, shown[0].grouping) if shown else []
    with ThreadPoolExecutor(1) as meanwhile:
        cards = meanwhile.submit(gallery.gallery_cards, folder, study)
        svgs = _drawn(folder, experiment.id, [figure for _, figure in sections] + further)
    stems: dict[Figure, str] = {}
    for figure in svgs:
        stems[figure] = free_name(figure.name.replace(" ", "-"), stems.values())

    samples = load_samples(folder, experiment.id)
    script = resources.files(__package__).joinpath("templates/report.js").read_text("utf-8")
    states = study.plates.select("status", "excluded").rows()
    settings = experiment.document().items()
    page = _template().render(
        style=page_css(),
        experiment=experiment,
        study=study,
        counts=Counter(status if excluded is None else "excluded" for status, excluded in states),
        problems=faults + samples.listed_notes(problems=True, limit=200),
        remarks=samples.listed_notes(problems=False, limit=200),
        rejected=read_table(folder, tables.REJECTED_FILES, experiment.id).sort("file").to_dicts(),
        sections=sections,
        tested=bool(made),
        further=further,
        svgs=svgs,
        stems=stems,
        cards=cards.result(),
        methods=methods_paragraph(experiment, study, made),
        # Where the scans lie on this computer is nobody else's business.
        settings={k: v for k, v in settings if not isinstance(v, Path | dict)},
        versions=versions(),
        review=review_url(folder, experiment.id),
        wording=wording,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files = {f"{stems[figure]}.svg": svg.encode() for figure, svg in svgs.items()}
    return Report(report_path(folder, experiment.id), page, files)


def warm_up() -> None:
    """Do what only a process's first report has to, most of which is starting Matplotlib."""
    _template()
    Figure("", "", "", methodcaller("add_subplot"), ()).render("svg")


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return templates.get_template("report.html.jinja")


def _drawn(folder: DataFolder, experiment_id: str, figures: list[Figure]) -> dict[Figure, str]:
    """Each figure as SVG. Only those that have changed are drawn."""
    store = folder.derived_from(experiment_id) / "figures"
    kept = {path.stem: path.read_bytes() for path in store.glob("*.svg")}
    svgs = {figure: kept.get(figure.key) or figure.render("svg") for figure in figures}
    place_files(store, {f"{figure.key}.svg": svg for figure, svg in svgs.items()})
    return {figure: svg.decode() for figure, svg in svgs.items()}


def _further_figures(folder: DataFolder, study: Study, grouping: Grouping) -> list[Figure]:
    (experiment,), unit = study.experiments, study.length_unit
    profiled = growth.kymographed(study)["plate_id"].to_list()
    figures = [
        growth.growth_figure(study, grouping),
        growth.kymograph_figure(
            study,
            read_table(folder, tables.PROFILES, experiment, profiled),
            read_table(folder, tables.PHASES, experiment),
        ),
        ring_figure(grouping, unit),
        sector_figure(grouping, read_table(folder, tables.SECTORS, experiment), unit),
    ]
    return [figure for figure in figures if figure]
