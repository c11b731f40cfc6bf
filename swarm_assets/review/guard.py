"""Keeps other sites, open in the same browser, from reading or changing anything."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_REQUEST_BYTES = 5_000_000
MOST_FILE_BYTES = 4_000_000_000
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        await (_refusal(scope) or self._app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A site that points its own name at this machine still sends that name.
    is_loopback = host.partition(":")[0] in _LOOPBACK_NAMES
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    is_own = origin in (None, f"http://{host}") and site in (None, "same-origin", "none")
    is_link_to_page = scope["method"] == "GET" and scope["path"] in ("/", "/demo/")
    if not is_loopback or not (is_own or is_link_to_page):
        return PlainTextResponse("Only the review page itself may ask for this.", 403)
    if scope["method"] in ("GET", "HEAD"):
        return None
    # Another site cannot send PUT or this type, even from a browser too old to say more.
    if scope["method"] != "PUT" and headers.get("content-type") != "application/json":
        return PlainTextResponse("Send application/json.", 415)
    most_bytes = MOST_FILE_BYTES if scope["method"] == "PUT" else MOST_REQUEST_BYTES
    if int(headers.get("content-length", most_bytes + 1)) > most_bytes:
        return JSONResponse({"fault": f"That is more than {most_bytes / 1e6:,.0f} MB."}, 413)
    return None
