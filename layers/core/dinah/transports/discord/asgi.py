"""As much of an ASGI framework as a few JSON routes need. Any real one costs the webhook its cold start."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

MAX_BODY_BYTES = 256 * 1024

_Event = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_Event]]
_Send = Callable[[_Event], Awaitable[None]]


@dataclass(frozen=True)
class HttpRequest:
    headers: Mapping[bytes, bytes]
    body: bytes

    def json(self) -> dict[str, Any]:
        try:
            payload = json.loads(self.body)
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise HttpError(400, "The body is not valid JSON. Send one JSON object.")
        return payload


class HttpError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


Route = Callable[[HttpRequest], dict[str, Any]]


class JsonApp:
    def __init__(self, routes: Mapping[tuple[str, str], Route]) -> None:
        self._routes = routes

    async def __call__(self, scope: _Event, receive: _Receive, send: _Send) -> None:
        try:
            route = self._route(scope["method"], scope["path"])
            request = HttpRequest(dict(scope["headers"]), await _read_body(receive))
            status, answer = 200, await asyncio.to_thread(route, request)
        except HttpError as error:
            status, answer = error.status, {"error": str(error)}
        body = json.dumps(answer).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    def _route(self, method: str, path: str) -> Route:
        if route := self._routes.get((method, path.rstrip("/"))):
            return route
        status = 405 if any(known == path for _, known in self._routes) else 404
        raise HttpError(status, f"The routes are: {', '.join(' '.join(route) for route in self._routes)}.")


async def _read_body(receive: _Receive) -> bytes:
    body = bytearray()
    while True:
        event = await receive()
        body += event.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise HttpError(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
        if not event.get("more_body"):
            return bytes(body)
