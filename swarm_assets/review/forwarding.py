"""A link from another data folder's report must not show this one's plates of the same name."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from swarm_assets.measuring.links import noted_address


class ForwardLinks:
    """`served` gives the id of the data folder at each path of the page."""

    def __init__(self, app: ASGIApp, served: dict[str, str]) -> None:
        self._app, self._served = app, served

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._elsewhere(Request(scope)) or self._app)(scope, receive, send)

    def _elsewhere(self, request: Request) -> Response | None:
        url, wanted = request.url, request.query_params.get("data")
        if wanted is None or self._served.get(url.path, wanted) == wanted:
            return None
        address = noted_address(wanted)
        if address and address != str(url.replace(query="")):
            return RedirectResponse(f"{address}?{url.query}")
        here = escape(url.remove_query_params("data").query)
        return HTMLResponse(
            "<p>This link is to another data folder, whose page is not running. Run"
            " <code>swarm review</code> there, and follow the link again."
            f'<p>If the folder has only been moved, <a href="?{here}">open the link here</a>.',
            404,
        )
