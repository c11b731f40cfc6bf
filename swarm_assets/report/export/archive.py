"""One zip file for a paper's supplement: the results, and all it takes to get them again."""

import json
import tempfile
import tomllib
import zipfile
from pathlib import Path

import tomli_w

from swarm_assets.compare.comparison import compare_saved
from swarm_assets.compare.study import load_study
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import Experiment, settings_path
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.report.export.tables import write_tables
from swarm_assets.report.methods import methods_paragraph, versions
from swarm_assets.report.page import report_path
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.store.database import select
from swarm_assets.store.folder import FORMAT_VERSION, DataFolder
from swarm_assets.store.outputs import own_files

_README = """\
Results of the experiment {id}, measured with swarm_assets.

report.html       Figures, tests and pictures of the plates; figures/ has the figures as SVG.
methods.txt       What was done.
tables/           The results as CSV. tables/columns.csv defines every column.
inputs.sha256     The scans' hashes. In their folder, `sha256sum -c inputs.sha256` checks them.
versions.json     The software, and the model with a hash of its weights.
experiments/      The settings.
scans/            The sample sheet, if there was one. The scans themselves are not included.
corrections/      What a person changed, if anything.

To get the results again, unpack this, put the scans in scans/{id}/ and run
    swarm measure "scans/{id}" --data .
with the version and the model named in versions.json.
"""


def write_archive(folder: DataFolder, experiment: Experiment, path: Path) -> None:
    study = load_study(folder, [experiment.id])
    scans = select(folder, "scans", "sha256, file", experiment=experiment.id)
    model = find_plate_model(folder.mlflow, experiment.model)
    settings = tomllib.loads(settings_path(folder, experiment.id).read_text("utf-8-sig"))
    # Where the scans lay on this computer is nobody else's business.
    settings = {key: value for key, value in settings.items() if key.strip().lower() != "source"}
    texts = {
        "README.txt": _README.format(id=experiment.id),
        "methods.txt": methods_paragraph(experiment, study, compare_saved(study, experiment)[0]),
        "inputs.sha256": "".join(f"{scan['sha256']}  {scan['file']}\n" for scan in scans),
        "versions.json": json.dumps(versions() | {"model": {model.name: model.identity}}, indent=1),
        f"experiments/{experiment.id}.toml": tomli_w.dumps(
            {"source": f"scans/{experiment.id}"} | settings
        ),
        "format-version": f"{FORMAT_VERSION}\n",
    }
    report = report_path(folder, experiment.id)
    files, figures = {report.name: report}, report.parent / "figures"
    files |= {f"figures/{name}": figures / name for name in own_files(figures)}
    if sheet := find_sheet(sheet_folder(folder, experiment)):
        files[f"scans/{experiment.id}/{sheet.name}"] = sheet
    for file in Corrections(folder).files_of(scan["sha256"] for scan in scans):
        files[file.relative_to(folder.root).as_posix()] = file
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        for name in write_tables(folder, experiment.id, Path(scratch), "csv"):
            files[f"tables/{name}"] = Path(scratch, name)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
            for name, file in sorted(files.items()):
                archive.write(file, name)
