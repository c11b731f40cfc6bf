import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import resources
from pathlib import Path

import pytest

import swarm_assets
from swarm_assets.cli.workspace import WORKSPACE

PACKAGE = Path(swarm_assets.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
    for path in PACKAGE.rglob("*.py")
}
LAYERS = [
    {"errors", "arrays", "__init__"},
    {"extras", "house_style"},
    {"plates", "spectra"},
    {"models"},
    {"store", "sheets"},
    {"measuring"},
    {"compare", "training", "raman"},
    {"report"},
    {"defs"},
    {"review", "definitions"},
    {"cli"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
LOWEST_USER = {"dagster": "defs", "duckdb": "store", "mlflow": "store"}
HEAVY = {"torch", "mlflow", "matplotlib", "sklearn", "skimage", "statsmodels", "pandas"}


def imports(source):
    """The dotted names that `source` imports, even inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def wrong_way(part, source):
    """The imports in `source` that the package `part` may not make."""

    def allowed(name):
        top, _, rest = name.partition(".")
        if top == "swarm_assets" and rest:
            other = rest.split(".")[0]
            return other == part or HEIGHT[other] < HEIGHT[part]
        private = top == "dagster" and rest.startswith("_")
        return top and not private and HEIGHT[part] >= HEIGHT[LOWEST_USER.get(top, "errors")]

    return [name for name in imports(source) if not allowed(name)]


def test_imports_point_one_way():
    faults = {name: wrong_way(name.split(".")[1], source) for name, source in SOURCES.items()}
    assert {module: names for module, names in faults.items() if names} == {}


def test_no_modules_import_each_other():
    def modules(name):
        """`from a import b` takes the module a.b, or else a name in a."""
        places = (name, name.rpartition(".")[0])
        return [m for place in places for m in (place, f"{place}.__init__") if m in SOURCES][:1]

    graph = {
        name: {module for each in imports(source) for module in modules(each)}
        for name, source in SOURCES.items()
    }
    assert "swarm_assets.errors" in graph["swarm_assets.extras"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    "line",
    ["from swarm_assets import store", "import swarm_assets.spectra.read", "import duckdb"],
)
def test_an_import_the_wrong_way_is_seen(line):
    assert wrong_way("plates", f"def late():\n    {line}")


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("cli", HEAVY | {"dagster", "numpy", "duckdb"}), ("definitions", HEAVY)],
)
def test_starting_up_imports_nothing_heavy(module, unwanted, tmp_path):
    code = f"import sys, swarm_assets.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert unwanted & set(loaded.split()) == set()
    assert list(tmp_path.iterdir()) == []


def test_the_checkout_s_dagster_files_are_those_that_workspaces_get():
    checkout = Path(__file__).parents[1]
    packaged = resources.files("swarm_assets.defs").joinpath("dagster.yaml").read_text("utf-8")
    assert (checkout / "dagster.yaml").read_text("utf-8") == packaged
    assert (checkout / "workspace.yaml").read_text("utf-8") == WORKSPACE
