"""The look that every page and figure shares."""

from importlib import resources


def page_css() -> str:
    return resources.files(__name__).joinpath("page.css").read_text("utf-8")
