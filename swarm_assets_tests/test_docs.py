import re
import runpy
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["commands.md", "columns.md"])
def test_generated_page_is_current(name):
    page = runpy.run_path(str(DOCS / "generate.py"))["PAGES"][name]()
    assert (DOCS / name).read_text("utf-8") == page, "Run `python docs/generate.py`."


def test_every_link_leads_to_a_file_and_its_heading():
    links = [
        (page, path, anchor)
        for page in [*DOCS.glob("*.md"), *CHECKOUT.glob("*.md"), CHECKOUT / "data" / "README.md"]
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    ]
    assert len(links) > 30

    def leads_somewhere(page, path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links if not leads_somewhere(*link)] == []


def test_every_page_that_the_source_names_exists():
    sources = [*CHECKOUT.glob("swarm_assets/**/*.py"), *CHECKOUT.glob("benchmarks/**/*.py")]
    text = "".join(source.read_text("utf-8") for source in sources)
    named = set(re.findall(r"docs/([\w-]+\.md)", text))
    assert named
    assert [page for page in named if not (DOCS / page).exists()] == []


def test_the_code_map_names_only_files_that_exist():
    named = set(re.findall(r"`([\w/]+(?:/|\.py))`", prose(DOCS / "code-map.md")))
    assert len(named) > 30
    package = CHECKOUT / "swarm_assets"
    assert [path for path in named - {"swarm_assets/"} if not (package / path).exists()] == []
