"""Commands as data, so that Discord, the terminal and /help all read one declaration.

The descriptions are in the message files, under `[commands.<name>]`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dinah.domain.errors import Refused
from dinah.domain.turns import DM, Outgoing


@dataclass(frozen=True)
class Option:
    name: str
    kind: Literal["text", "integer", "boolean", "user", "role", "attachment"] = "text"
    required: bool = False
    max_length: int | None = None
    choices: Sequence[str] = ()
    suggest: Callable[[str], list[str]] | None = None
    """Autocomplete. It runs in the webhook, so it may use no store and no heavy import."""


@dataclass(frozen=True)
class Command:
    name: str
    options: Sequence[Option] = ()
    subcommands: Sequence["Command"] = ()
    uses_model: bool = False
    private: bool = True
    """Only the caller sees the answer. A command with a `private` option lets the caller choose."""
    admin: bool = False
    for_moderators: bool = False
    needs_access: bool = False
    """It fills the operator's store, so it is not for any stranger who manages a server."""
    rate_limited: bool = False
    """It costs the operator more than a read, and counts as a message against the rate limit."""
    on_message: bool = False
    """It is in a message's menu, and not typed."""
    opens_message: bool = False
    """A button that runs it gets a new message, and leaves the one that it is on as it is."""
    feature: str | None = None
    """It is registered only where this feature is in use."""

    @property
    def key(self) -> str:
        """Its name in the message files."""
        return self.name.lower().replace(" ", "_")


@dataclass(frozen=True, kw_only=True)
class Call:
    """One use of a command. Who is calling comes from code, never from what they typed."""

    name: str
    """With its subcommand: `access allow`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    user: str
    persona: str
    place: str = DM
    server: str | None = None
    channel: str = ""
    parent_channel: str | None = None
    locale: str | None = None
    manages_server: bool = False
    moderates: bool = False
    """They may delete other people's messages here."""
    sent_at: float = 0.0
    received_at: float = 0.0

    def managed_server(self, refusal: str) -> str:
        """The server, if the caller has Manage Server there. Otherwise raises Refused with that message key."""
        if not (self.server and self.manages_server):
            raise Refused(refusal)
        return self.server


Handler = Callable[[Call], Outgoing]
