"""One request to a server through the official SDK, bounded in time and size. Only this module imports the SDK."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import anyio
import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, CallToolResult, Implementation, TextContent

from dinah import __version__
from dinah.core.background import in_background
from dinah.features.mcp.failures import Cause, ServerFailed
from dinah.features.mcp.settings import Server

MAX_BYTES = 8_000_000
_CLOSING_SECONDS = 0.5
_Result = TypeVar("_Result")

for _name in ("mcp", "client"):  # the SDK logs what it can't parse, which may be someone's words
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def list_tools(server: Server, seconds: float) -> list[dict[str, Any]]:
    """As the protocol spells them. Raises ServerFailed."""

    async def every_page(client: Client) -> list[dict[str, Any]]:
        pages = [await client.list_tools()]
        while cursor := pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=cursor))
        return [tool.model_dump(mode="json", by_alias=True) for page in pages for tool in page.tools]

    return _ask(server, seconds, every_page)


def call_tool(server: Server, name: str, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
    """The result as the protocol spells it. It is never tried again. Raises ServerFailed."""

    async def call(client: Client) -> dict[str, Any]:
        try:
            result = await client.call_tool(name, arguments)
        except MCPError as error:
            if error.code != INVALID_PARAMS:
                raise
            result = CallToolResult(content=[TextContent(text=error.message)], is_error=True)  # the model can mend it
        return result.model_dump(mode="json", by_alias=True)

    return _ask(server, seconds, call)


@dataclass
class _Responses:
    """Watches them, since the SDK reads a body of any size and reports every status alike."""

    received: int = 0
    fault: Cause | None = None

    async def watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" and (response.status_code in (401, 403) or response.is_server_error):
            self.fault = "down" if response.is_server_error else "denied"
        if response.headers.get("content-encoding", "identity") != "identity":  # unpacked, it could be any size
            raise ServerFailed("broken")
        response.stream = _Counted(cast(httpx2.AsyncByteStream, response.stream), self)


@dataclass
class _Counted(httpx2.AsyncByteStream):
    stream: httpx2.AsyncByteStream
    responses: _Responses

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.responses.received += len(chunk)
            if self.responses.received > MAX_BYTES:
                self.responses.fault = "huge"
                raise ServerFailed("huge")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


def _ask(server: Server, seconds: float, request: Callable[[Client], Awaitable[_Result]]) -> _Result:
    """In a thread of its own: the caller may be in an event loop, and must not wait for a slow goodbye."""
    answer: Future[_Result] = Future()
    responses, asked = _Responses(), threading.Event()

    async def session() -> None:
        headers, hooks = server.headers | {"Accept-Encoding": "identity"}, {"response": [responses.watch]}
        with anyio.fail_after(seconds):
            async with (
                httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
                Client(
                    streamable_http_client(server.url, http_client=http, max_sse_event_size=None),
                    client_info=Implementation(name="dinah", version=__version__),
                    input_required_max_rounds=0,
                    validate_tool_results=False,  # that would cost another request
                ) as client,
            ):
                asked.set()
                answer.set_result(await request(client))

    ended = in_background(lambda: asyncio.run(session()))
    either: list[Future[Any]] = [answer, ended]
    wait(either, seconds, FIRST_COMPLETED)
    if answer.done():
        wait([ended], _CLOSING_SECONDS)
        return answer.result()
    cause = responses.fault or (_cause_of(ended.exception()) if ended.done() else "slow")
    raise ServerFailed(cause, may_have_arrived=not ended.done() or asked.is_set())


def _cause_of(error: BaseException | None) -> Cause:
    if isinstance(error, BaseExceptionGroup):
        return _cause_of(error.exceptions[0])
    if isinstance(error, TimeoutError):
        return "slow"
    if isinstance(error, httpx2.TransportError):
        return "down"
    return _cause_of(error.__cause__) if error and error.__cause__ else "broken"
