"""The comparison that `swarm compare` makes: its choices, tables, figures and downloads."""

from dataclasses import asdict, replace
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, Field, Json
from starlette.responses import Response

from swarm_assets.compare import wording
from swarm_assets.compare.comparison import Comparison, compare, describe
from swarm_assets.compare.groups import default_request
from swarm_assets.compare.measures import default_measures, offered_measures
from swarm_assets.compare.request import Request, save_request, saved_requests
from swarm_assets.compare.study import Study, load_study
from swarm_assets.compare.table import changed_p_values
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.report.export.comparison import comparison_file
from swarm_assets.report.figures.figure import Figure
from swarm_assets.report.figures.groups import group_figure
from swarm_assets.report.figures.growth import growth_figure
from swarm_assets.review import published
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.store.folder import DataFolder

FigureName = Literal["groups", "growth"]


class Choices(BaseModel):
    """The part of a request that the page shows. Several columns or measures are joined by ","."""

    measure: str
    by: str
    within: str
    control: str
    percent_of_control: bool
    at_hours: float | None = Field(ge=0, le=1e6)
    with_doubtful: bool

    @classmethod
    def of(cls, request: Request) -> "Choices":
        shown = {"measure": ",".join(request.measures), "within": ",".join(request.within)}
        return cls.model_validate(asdict(request) | shown | {"control": request.control or ""})

    def request(self, saved: list[Request]) -> Request:
        """What the page does not show, such as the test, stays as it was saved."""
        within = tuple(name for name in self.within.split(",") if name not in ("", self.by))
        same = (each for each in saved if (each.by, each.within) == (self.by, within))
        return replace(
            next(same, Request(self.by, within)),
            measures=tuple(filter(None, self.measure.split(","))),
            control=self.control or None,
            percent_of_control=self.percent_of_control and bool(self.control),
            at_hours=self.at_hours,
            with_doubtful=self.with_doubtful,
        )


def results(
    workspace: Workspace, experiment: str, choices: Choices | None = None, save: bool = False
) -> Document:
    """With no `choices`, the comparison that was saved last, or else the likeliest one."""
    folder = workspace.folder
    study, saved = _study(folder, experiment), _saved(folder, experiment)
    usable = [each for each in saved if {each.by, *each.within} <= study.columns.keys()]
    request = choices.request(saved) if choices else (usable or [default_request(study)])[-1]
    try:
        made = _comparison(study, request)
    except UserError as error:
        failure = {"fault": str(error), "tables": [], "notes": [], "figures": []}
        return _form(study, request) | failure
    if made.grouping.control is not None:
        # A command may leave the control unnamed, but the page's percentages need its name.
        request = replace(request, control=made.grouping.by.show(made.grouping.control))
    if save and request.by and made.grouping.request not in saved:
        save_request(folder, experiment, made.grouping.request, alone=False)
        workspace.measure(experiment)
    # Told on coming to the screen; a choice made there needs no telling.
    news = changed_p_values(folder, experiment) * (choices is None)
    left_out = [f"Left out. {line}" for line in wording.left_out_lines(made)]
    tables = [table for each in made.samples for table in wording.measure_tables(made, each)]
    return _form(study, request) | {
        "fault": None,
        "held_back": sum(len(group.held_back) for group in made.grouping.groups),
        "tables": [asdict(table) for table in (*tables, wording.kinetics_table(study)) if table],
        "notes": [*news, *made.notes, *left_out],
        "figures": ["groups", *["growth"] * bool(growth_figure(study, made.grouping))],
    }


def figure(
    workspace: Workspace, experiment: str, choices: Json[Choices], name: FigureName
) -> Document:
    drawn = _figure(workspace.folder, experiment, choices, name)
    return {"svg": drawn.render("svg").decode(), "caption": drawn.caption}


def download(
    workspace: Workspace,
    experiment: str,
    choices: Json[Choices],
    name: FigureName,
    kind: Literal["svg", "pdf", "png", "xlsx", "csv"],
) -> Response:
    folder = workspace.folder
    if kind in ("xlsx", "csv"):
        content = comparison_file(_chosen(folder, experiment, choices), kind)
    else:
        content = _figure(folder, experiment, choices, name).render(kind)
    headers = {"Content-Disposition": f"attachment; filename={name}.{kind}"}
    return Response(content, headers=headers, media_type="application/octet-stream")


def _study(folder: DataFolder, experiment_id: str) -> Study:
    if not published.plates(folder, experiment_id):
        raise UserError("There are no measured plates yet.")
    return _load_study(str(folder.root), experiment_id, published.version(folder))


@lru_cache(maxsize=1)
def _load_study(root: str, experiment_id: str, version: str) -> Study:
    return load_study(DataFolder(root), [experiment_id])


def _saved(folder: DataFolder, experiment_id: str) -> list[Request]:
    return [*map(Request.read, saved_requests(load_experiment(folder, experiment_id)).values())]


def _comparison(study: Study, request: Request) -> Comparison:
    made = (compare if request.by else describe)(study, request)
    if not made.grouping.groups:
        raise UserError(" ".join(["No plate is left to show.", *wording.left_out_lines(made)]))
    return made


def _chosen(folder: DataFolder, experiment_id: str, choices: Choices) -> Comparison:
    request = choices.request(_saved(folder, experiment_id))
    return _comparison(_study(folder, experiment_id), request)


def _figure(folder: DataFolder, experiment_id: str, choices: Choices, name: FigureName) -> Figure:
    made = _chosen(folder, experiment_id, choices)
    if name == "groups":
        return group_figure(made, folder)
    if curves := growth_figure(_study(folder, experiment_id), made.grouping):
        return curves
    raise UserError("There is no series in this experiment.")


def _form(study: Study, request: Request) -> Document:
    """The choices and, for each list on the page, its values and their words."""
    columns = {name: column.label for name, column in study.columns.items()}
    by = study.columns.get(request.by)
    levels = [by.show(level) for level in study.levels(by.name)] if by else []
    usual = ", ".join(measure.words for measure in default_measures(study)).capitalize()
    options = {
        "measure": {"": usual} | {each.name: each.label for each in offered_measures(study)},
        "by": {"": "All plates together"} | columns,
        "within": {"": "–"} | {n: words for n, words in columns.items() if n != request.by},
        "control": {"": "None"} | {level: level for level in levels},
    }
    chosen = Choices.of(request).model_dump()
    for name, offered in options.items():
        offered.setdefault(chosen[name], chosen[name].replace(",", ", "))
    lists = {name: [*offered.items()] for name, offered in options.items()}
    return {"choices": chosen, "options": lists, "has_series": study.has("series")}


READS = (figure, download)
WRITES = (results,)
