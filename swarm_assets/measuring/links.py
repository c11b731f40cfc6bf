"""Where `swarm review` shows an experiment, for the pages that link to it."""

from urllib.parse import urlencode

REVIEW_HOST = "127.0.0.1"
REVIEW_PORT = 8765


def review_url(experiment: str | None, plate_id: str | None = None, *, port: int = REVIEW_PORT) -> str:
    place = {"experiment": experiment, "plate": plate_id}
    query = urlencode({name: value for name, value in place.items() if value})
    return f"http://{REVIEW_HOST}:{port}/{query and '?'}{query}"
