"""Discord's REST API: rate limits, retries, and what each error means."""

import json
import logging
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, cast

import httpx2
from pydantic import SecretStr
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_chain, wait_fixed

from dinah import __version__
from dinah.core.clock import Clock
from dinah.core.errors import SettingsError, TransportError
from dinah.core.settings import require_token
from dinah.core.tls import tls_context
from dinah.core.transport import Upload
from dinah.core.waiting import waiting

# At INFO it logs every URL, and a webhook's URL holds its token.
logging.getLogger("httpx2").setLevel(logging.WARNING)

UNKNOWN_WEBHOOK = 10015
_ATTEMPTS = 4
_USUAL_PAUSE = wait_chain(wait_fixed(0.25), wait_fixed(0.75), wait_fixed(2))
_LONGEST_PAUSE = 5.0  # a longer one is better spent in the queue
_EVERYWHERE = "*"


class DiscordError(TransportError):
    def __init__(self, text: str, *, status: int = 0, code: int = 0, retry_after: float | None = None) -> None:
        super().__init__(text, retry_after=retry_after)
        self.status = status
        self.code = code


class DiscordClient:
    def __init__(self, base_url: str, token: SecretStr | None, clock: Clock) -> None:
        self._token = token
        self._clock = clock
        self._token_rejected = False
        self._closed_until: dict[str, float] = {}
        self._http = httpx2.Client(
            base_url=base_url,
            timeout=httpx2.Timeout(10, connect=3),
            headers={"User-Agent": f"DiscordBot (dinah, {__version__})"},
            verify=tls_context(),
        )
        weakref.finalize(self, self._http.close)  # a one-off command just lets go of it

    def request(
        self, method: str, path: str, body: Any = None, files: Sequence[Upload] = (), *, retry: bool = True
    ) -> Any:
        """The JSON answer. Raises DiscordError, with `retry_after` set if a later try could work."""
        # Only a POST with no nonce can take effect twice.
        repeatable = method != "POST" or "nonce" in (body or {})
        return Retrying(
            retry=retry_if_exception(lambda error: retry and _may_pass(error, repeatable=repeatable)),
            wait=_pause,
            stop=lambda state: state.attempt_number == _ATTEMPTS or state.upcoming_sleep > _LONGEST_PAUSE,
            sleep=self._clock.sleep,
            reraise=True,
        )(self._once, method, path, body, files)

    def round_trip(self) -> float | None:
        """Seconds that one request takes, or None if Discord did not answer."""
        started = self._clock.monotonic()
        try:
            self._http.get("/gateway")
        except httpx2.HTTPError:
            return None
        return self._clock.monotonic() - started

    def close(self) -> None:
        self._http.close()

    def _once(self, method: str, path: str, body: Any, files: Sequence[Upload]) -> Any:
        segments = path.partition("?")[0].split("/")
        as_bot = segments[1] not in ("webhooks", "interactions")
        bucket = "/".join([method, *segments[:4]])  # limits are per channel, server or webhook token
        self._wait_for([bucket, _EVERYWHERE] if as_bot else [bucket])
        try:
            with waiting():
                response = self._http.request(
                    method, path, headers=self._authorization() if as_bot else {}, **_encoded(body, files)
                )
        except httpx2.HTTPError as error:
            raise DiscordError(f"Discord could not be reached ({type(error).__name__}).", retry_after=0) from None
        if response.headers.get("x-ratelimit-remaining") == "0":
            self._close(bucket, _seconds(response.headers.get("x-ratelimit-reset-after")))
        answer = _json(response)
        if response.is_success:
            return answer
        self._token_rejected |= as_bot and response.status_code == 401
        raise self._failure(response, answer if isinstance(answer, dict) else {}, bucket)

    def _authorization(self) -> dict[str, str]:
        if self._token_rejected:  # enough 401s get the whole IP address blocked
            raise _rejected_token()
        return {"Authorization": f"Bot {require_token(self._token).get_secret_value()}"}

    def _failure(self, response: httpx2.Response, answer: Mapping[str, Any], bucket: str) -> Exception:
        status = response.status_code
        code = answer["code"] if isinstance(answer.get("code"), int) else 0
        retry_after = 0.0 if status >= 500 else None
        if status == 401 and "authorization" in response.request.headers:
            return _rejected_token()
        if status == 429:
            retry_after = _seconds(answer.get("retry_after") or response.headers.get("retry-after")) or 1.0
            self._close(_EVERYWHERE if answer.get("global") else bucket, retry_after)
        return DiscordError(
            f"Discord answered {status}, code {code}.", status=status, code=code, retry_after=retry_after
        )

    def _close(self, bucket: str, seconds: float) -> None:
        now = self._clock.monotonic()
        still_closed = {name: until for name, until in list(self._closed_until.items()) if until > now}
        self._closed_until = still_closed | {bucket: now + seconds}

    def _wait_for(self, buckets: Sequence[str]) -> None:
        wait = max(self._closed_until.get(bucket, 0) for bucket in buckets) - self._clock.monotonic()
        if wait > _LONGEST_PAUSE:
            raise DiscordError("Discord's rate limit is spent.", status=429, retry_after=wait)
        if wait > 0:
            self._clock.sleep(wait)


def open_dm(client: DiscordClient, user: str) -> str:
    """The id of the bot's DM channel with that person."""
    return str(client.request("POST", "/users/@me/channels", {"recipient_id": user})["id"])


def _may_pass(error: BaseException, *, repeatable: bool) -> bool:
    if not isinstance(error, DiscordError):
        return False
    # The worker can outrun Discord's own handling of the acknowledgement.
    untaken = error.status == 429 or error.code == UNKNOWN_WEBHOOK
    return untaken or (repeatable and error.retry_after is not None)


def _pause(state: RetryCallState) -> float:
    return cast(DiscordError, state.outcome and state.outcome.exception()).retry_after or _USUAL_PAUSE(state)


def _rejected_token() -> SettingsError:
    return SettingsError("Discord rejected DISCORD_TOKEN. Reset it under Bot in the developer portal and set it anew.")


def _encoded(body: Any, files: Sequence[Upload]) -> dict[str, Any]:
    if not files:
        return {"json": body}
    listed = [{"id": str(index), "filename": name} for index, (name, _) in enumerate(files)]
    return {
        "data": {"payload_json": json.dumps(body | {"attachments": listed})},
        "files": {f"files[{index}]": upload for index, upload in enumerate(files)},
    }


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:  # a 204, or a page from Cloudflare
        return None


def _seconds(value: Any) -> float:
    try:
        return min(max(0.0, float(value)), 86_400)
    except (TypeError, ValueError):
        return 0.0
