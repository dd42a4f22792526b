"""How answers reach people. Discord and the terminal each implement it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from dinah.core.errors import Refused
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Address, Button, FileRecipe, Outgoing

Upload = tuple[str, bytes]
ShowProgress = Callable[[str], None]
"""It is called from other threads, and must not block."""


@dataclass(frozen=True)
class Post:
    """One message as the transport will show it."""

    part: int
    """From 1. Posts of one part go out together."""
    text: str
    embed: bool = False
    footer: str = ""
    files: Sequence[FileRecipe] = ()
    buttons: Sequence[Button] = ()
    index: int = 0
    """Its number among the posts to its destination."""
    is_private: bool = False
    hides_previews: bool = False


@dataclass(frozen=True, kw_only=True)
class ChannelMessage:
    """A message in a followed channel. Without text or files, it is one that she may not read."""

    id: str
    author: str
    name: str
    at: datetime
    text: str
    files: Sequence[str] = ()
    """The names of its attachments and stickers."""
    is_bot: bool = False
    is_hers: bool = False


def no_progress(_text: str) -> None:
    """For when nobody is watching."""


class Transport(ABC):
    """Whatever raises TransportError with `retry_after` set is worth another try."""

    name: ClassVar[str]

    @abstractmethod
    def lay_out(self, address: Address, outgoing: Outgoing) -> list[Post]:
        """The same answer always gives the same posts, so that a retry can go on from where it stopped."""

    @abstractmethod
    def send(
        self,
        address: Address,
        outgoing: Outgoing,
        post: Post,
        files: Sequence[Upload] = (),
        committed_at: float | None = None,
    ) -> str | None:
        """Sends one post of an answer, and returns the message's id if it is part of the conversation.

        With `committed_at`, the post may have gone before, and must not go twice. Raises Undelivered.
        """

    @abstractmethod
    def edit(self, address: Address, message_id: str, text: str) -> None: ...

    @abstractmethod
    def delete(self, address: Address, message_id: str) -> None:
        """It is no error if the message is gone already."""

    @abstractmethod
    def open_dm(self, user: str, event_id: str, worth_seconds: float = 3600) -> Address:
        """Where to write to the person in private. After `worth_seconds`, what is unsent is given up."""

    def open_place(self, user: str, place: str, event_id: str, worth_seconds: float = 3600) -> Address:
        """Where to write to the person in that place, pinging them alone. What it refuses goes to their DM."""
        return self.open_dm(user, event_id, worth_seconds)

    def open_channel(self, place: str, event_id: str, worth_seconds: float, role: str | None) -> Address:
        """Where to post for everyone in that place, pinging that role alone. With no channels, the operator gets it."""
        return self.open_dm(min(self.owners), event_id, worth_seconds)

    def conversation_address(self, incoming: Incoming) -> Address:
        """Where the earlier messages of its conversation can be edited or deleted, however old they are."""
        return self.open_dm(incoming.user, incoming.event_id)

    @property
    @abstractmethod
    def owners(self) -> frozenset[str]: ...

    def locale_of(self, address: Address) -> str | None:
        """That of whoever reads what is sent there."""
        return None

    def reaches(self, user: str) -> bool:
        """False for someone of another transport that shares the store."""
        return True

    def roles_in(self, server: str, user: str) -> Collection[str] | None:
        """None if they don't belong to the server."""
        return None

    def announce(self, call: Incoming, text: str) -> str | None:
        """Posts it for everyone in the caller's channel, once. Its id, or None if it may not be posted."""
        return None

    def check_readable(self, call: Incoming, *, has_messages: bool) -> None:
        """Raises Refused, with the reason, unless the caller's channel can be followed."""
        raise Refused("follow.no_channel")

    def recent_messages(self, incoming: Incoming, after: str, limit: int) -> list[ChannelMessage] | None:
        """The last ones in its channel between that id and itself, oldest first. None if they can't be read."""
        return None

    def answering(self, incoming: Incoming) -> AbstractContextManager[ShowProgress]:
        """Shows that a reply is being written."""
        return nullcontext(no_progress)

    def show_typing(self, address: Address) -> None:  # noqa: B027  (optional)
        """Shows that another part is coming."""

    def send_unrecorded(self, address: Address, outgoing: Outgoing, *, only_into_silence: bool = False) -> None:
        """For an error when there is no store to keep an outbox in. It overwrites nothing that has gone."""
        for post in self.lay_out(address, outgoing):
            self.send(address, outgoing, post)

    @abstractmethod
    def ping(self, incoming: Incoming, store_seconds: float) -> str:
        """How long each step on the way to the person takes."""

    @abstractmethod
    def help(self, incoming: Incoming, name: str, commands: str) -> str:
        """How to talk to the persona of that name here, around the list of commands."""
