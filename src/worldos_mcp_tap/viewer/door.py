"""Decides who is answered, and adds the headers that every answer carries."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any other name that leads here is a rebound DNS record, by which a web page could read the story.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
    "vary": "Origin",
}


class Door:
    def __init__(self, app: ASGIApp, allowed_origins: Collection[str]) -> None:
        self._app = app
        self._allowed_origins = allowed_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Headers(scope=scope)
        host, origin = request.get("host", ""), request.get("origin")
        is_guest = origin in self._allowed_origins and scope["method"] in ("GET", "HEAD")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS | ({"access-control-allow-origin": origin} if origin and is_guest else {}))
            await send(message)

        app = self._app
        if not _LOOPBACK.fullmatch(host):
            app = PlainTextResponse("Only the hosts localhost and 127.0.0.1 are served.\n", 400)
        elif origin not in (None, f"http://{host}") and not is_guest:
            app = PlainTextResponse("Another origin may only read, and only if --allow-origin names it.\n", 403)
        await app(scope, receive, send_with_headers)
