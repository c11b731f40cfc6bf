"""The page's routes."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError
from swarm_assets.measuring.experiments import experiment_ids, update_experiment
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.review import documents, panes
from swarm_assets.review.background import Publisher, Trainer
from swarm_assets.review.desk import Desk
from swarm_assets.review.edits import EDIT
from swarm_assets.review.guard import OwnPageOnly
from swarm_assets.store.folder import DataFolder

STATIC = Path(__file__).with_name("static")
# Stated here, since Windows takes these from a registry that often has them wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FOR_GOOD = {"Cache-Control": "private, max-age=86400, immutable"}
_PANE_NAME: TypeAdapter[panes.PaneName] = TypeAdapter(panes.PaneName)


class Query(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise UserError(f"The request names no {name}.")


class Api:
    """Each method answers `/api/<its name>`, given the query and the body."""

    def __init__(self, folder: DataFolder, publisher: Publisher, trainer: Trainer) -> None:
        self._folder, self._publisher, self._trainer = folder, publisher, trainer
        self._desk = Desk(folder)

    def status(self, query: Query, body: bytes) -> Any:
        return {
            "experiments": experiment_ids(self._folder),
            "publishing": self._publisher.status(),
            "training": self._trainer.status(),
        }

    def queue(self, query: Query, body: bytes) -> Any:
        plates = documents.queue(self._desk, query["experiment"])
        return {"plates": plates, "is_behind": self._desk.is_behind(query["experiment"])}

    def plate(self, query: Query, body: bytes) -> Any:
        return documents.plate(self._desk, self._desk.show(query["plate"]))

    def masks(self, query: Query, body: bytes) -> Any:
        return documents.masks(self._desk, self._desk.show(query["plate"]))

    def picture(self, query: Query, body: bytes) -> Response:
        shown, pane = self._desk.show(query["plate"]), _PANE_NAME.validate_python(query["pane"])
        if query["key"] != shown.stored.view_key:
            raise ConflictError
        jpeg = panes.picture(shown.plate, pane, boosted=query["boost"] == "true")
        return Response(jpeg, headers=_FOR_GOOD, media_type="image/jpeg")

    def thumbnail(self, query: Query, body: bytes) -> Response:
        path = self._desk.thumbnail(query["plate"])
        return FileResponse(path) if path.is_file() else Response(status_code=404)

    def edit(self, query: Query, body: bytes) -> Any:
        shown, done = self._desk.edit(query["plate"], query["revision"], EDIT.validate_json(body))
        self._publisher.request(shown.stored.experiment)
        if query.get("brief") == "true":
            return {"id": shown.stored.plate_id, **documents.standing(shown.correction, "")}
        return documents.plate(self._desk, shown) | {"message": done}

    def publish(self, query: Query, body: bytes) -> Any:
        self._publisher.request(query["experiment"], after_s=0)
        return self.status(query, body)

    def finetune(self, query: Query, body: bytes) -> Any:
        self._trainer.start()
        return self.status(query, body)

    def apply(self, query: Query, body: bytes) -> Any:
        model = find_plate_model(self._folder.mlflow, query["model"])
        update_experiment(self._folder, query["experiment"], model=model.name)
        return self.publish(query, body)


def make_app(api: Api) -> Starlette:
    reads = (api.status, api.queue, api.plate, api.masks, api.picture, api.thumbnail)
    writes = (api.edit, api.publish, api.finetune, api.apply)
    routes = [
        Route(f"/api/{answer.__name__}", _endpoint(answer), methods=[method])
        for method, answers in (("GET", reads), ("POST", writes))
        for answer in answers
    ]
    for path in STATIC.iterdir():
        if path.suffix in _MEDIA_TYPES:
            routes.append(Route("/" if path.suffix == ".html" else f"/{path.name}", _file(path)))
    return Starlette(routes=routes, middleware=[Middleware(OwnPageOnly)])


def _file(path: Path) -> Callable[[Request], Response]:
    return lambda request: FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])


def _endpoint(answer: Callable[[Query, bytes], Any]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            query, body = Query(request.query_params), await request.body()
            result = await run_in_threadpool(answer, query, body)
        except UserError as error:
            return _fault(str(error), 409 if isinstance(error, ConflictError) else 400)
        except ValidationError as error:
            first = error.errors()[0]
            return _fault(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.", 422)
        except OSError as error:
            return _fault(f"{error.filename or 'The data folder'}: {error.strerror}.", 500)
        return result if isinstance(result, Response) else JSONResponse(result)

    return respond


def _fault(message: str, status: int) -> Response:
    return JSONResponse({"fault": message}, status)
