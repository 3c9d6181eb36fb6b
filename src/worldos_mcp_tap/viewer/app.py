"""The routes. None of them writes."""

import json
import re
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from .chronicle import Chronicle
from .door import Door
from .hub import Hub, parse_cursor
from .module import scene_module

PAGE = Path(__file__).with_name("page")
_KEEP_ALIVE_S = 10
_MEDIA_TYPES = {"": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def fixed(path: str, content: str) -> Route:
    async def answer(request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[Path(path).suffix])

    return Route(path, answer)


def files_in(folder: Path) -> list[Route]:
    files = (file for file in folder.iterdir() if file.suffix and file.suffix in _MEDIA_TYPES)
    return [fixed(f"/{file.name}", file.read_text(encoding="utf-8")) for file in files]


def page(footer: str = "") -> Route:
    return fixed("/", (PAGE / "index.html").read_text(encoding="utf-8").replace("<!-- footer -->", footer))


def make_app(hub: Hub, chronicle: Chronicle | None, origins: Collection[str], routes: Sequence[Route]) -> Starlette:
    async def stream(request: Request) -> Response:
        last_id = request.headers.get("last-event-id", "")
        if (cursor := parse_cursor(last_id)) is None and last_id:
            return PlainTextResponse("Last-Event-ID must be ATTEMPT:SEQ, as this route sent it.\n", 400)
        if request.method == "HEAD":
            return Response(media_type=EventSourceResponse.media_type)
        return EventSourceResponse(hub.frames_after(cursor), ping=_KEEP_ALIVE_S, sep="\n")

    def events(request: Request) -> Response:
        since = request.query_params.get("since", "0")
        if not re.fullmatch("[0-9]{1,15}", since):
            return PlainTextResponse("since must be a whole number from 0: the last answer's next.\n", 400)
        answer = chronicle.since(int(since)) if chronicle else {"entries": [], "next": 0, "sid": None}
        return Response(json.dumps(answer), media_type="application/json")

    @asynccontextmanager
    async def following(app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(hub.run)
            yield
            tasks.cancel_scope.cancel()

    module = fixed("/worldos-scene.js", scene_module())
    return Starlette(
        routes=[*routes, *files_in(PAGE), module, Route("/stream", stream), Route("/events", events)],
        middleware=[Middleware(Door, origins)],
        lifespan=following,
    )
