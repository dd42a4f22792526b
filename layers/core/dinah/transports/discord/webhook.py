"""The HTTP app that Discord calls: Mangum serves it on Lambda, uvicorn on a laptop."""

from typing import Any

from nacl.signing import VerifyKey

from dinah.core.clock import Clock
from dinah.core.limits import FRESH_SECONDS
from dinah.transports.discord.asgi import HttpError, HttpRequest, JsonApp, Route
from dinah.transports.discord.intake import Intake
from dinah.transports.discord.signature import is_authentic


def create_app(public_key: str, intake: Intake, clock: Clock, events: Route | None = None) -> JsonApp:
    """On AWS `/events` is a function of its own, because it needs all that the webhook must not load."""
    key = VerifyKey(bytes.fromhex(public_key))

    def interactions(request: HttpRequest) -> dict[str, Any]:
        now = clock.now().timestamp()
        signature = request.headers.get(b"x-signature-ed25519", b"")
        timestamp = request.headers.get(b"x-signature-timestamp", b"")
        if not is_authentic(key, signature, timestamp, request.body, now):
            raise HttpError(401, f"The signature is missing, wrong, or more than {FRESH_SECONDS} s old.")
        return intake.respond(request.json(), now)

    routes: dict[tuple[str, str], Route] = {("POST", "/interactions"): interactions}
    if events:
        routes["POST", "/events"] = events
    return JsonApp(routes | {("GET", "/health"): lambda _: {"status": "ok"}})
