"""Links in reports and in Dagster's UI lead to their own data folder's page."""

import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from swarm_assets.measuring import links
from swarm_assets.measuring.links import review_url
from swarm_assets.review.server import serving
from swarm_assets.store.folder import DataFolder


@pytest.fixture(autouse=True)
def usual_port(monkeypatch):
    """A port of the test's own stands for 8765."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setattr(links, "REVIEW_PORT", free.getsockname()[1])
    return links.REVIEW_PORT


def follow(link):
    url = urlsplit(link)
    with closing(HTTPConnection(url.netloc)) as connection:
        connection.request("GET", f"{url.path}?{url.query}")
        answer = connection.getresponse()
        return answer.status, answer.getheader("location")


def test_a_link_made_while_the_port_is_taken_leads_to_the_page(folder, usual_port):
    with socket.create_server(("127.0.0.1", usual_port)):
        link = review_url(folder, "day 1", "day 1/a&b.png#0.1")
    with serving(folder) as port:
        assert urlsplit(link).port == port != usual_port
        assert follow(link) == (200, None)


def test_another_folder_s_page_passes_a_link_on_or_says_why_not(folder, tmp_path, usual_port):
    link = review_url(folder, "day 1")
    with serving(DataFolder(tmp_path / "other")) as port:
        assert port == urlsplit(link).port == usual_port
        assert follow(link) == (404, None)
        with serving(folder):
            assert follow(link) == (307, review_url(folder, "day 1"))
            assert follow(review_url(folder, "day 1")) == (200, None)
