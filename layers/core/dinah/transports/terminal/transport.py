"""This machine as a Transport: a person at the terminal, or a program that uses Companion."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from dinah.core.errors import StoreError
from dinah.core.incoming import Incoming
from dinah.core.messages import Messages
from dinah.core.outgoing import Address, Outgoing
from dinah.core.transport import Post, Transport, Upload
from dinah.core.turns import Turn

USER = Turn().user
_LANE = "terminal"


class TerminalTransport(Transport):
    name = "terminal"

    def __init__(self, home: Path, messages: Messages, show: Callable[[str], None] | None = None) -> None:
        """Without `show`, what is sent to someone is kept until `collect` asks for it."""
        self._home = home
        self._messages = messages
        self._show = show
        self._kept: dict[str, dict[str, str]] = defaultdict(dict)
        self._lock = threading.Lock()

    def lay_out(self, address: Address, outgoing: Outgoing) -> list[Post]:
        reply = outgoing.reply
        first, *rest = reply.messages or [reply.error or ""]
        posts = [Post(1, "\n".join([first, *reply.notices]), files=outgoing.files)]
        return posts + [Post(index + 1, text, index=index) for index, text in enumerate(rest, 1)]

    def send(
        self,
        address: Address,
        outgoing: Outgoing,
        post: Post,
        files: Sequence[Upload] = (),
        committed_at: float | None = None,
    ) -> str | None:
        event_id = address.details["event_id"]
        message_id = f"{event_id}-{post.index}"
        self.edit(address, message_id, "\n".join([post.text, *(self.save(event_id, *file) for file in files)]))
        return message_id

    def edit(self, address: Address, message_id: str, text: str) -> None:
        """A terminal can't take back what it has shown, so it shows the new text below."""
        if self._show:
            self._show(text)
            return
        with self._lock:
            self._kept[address.details["user"]][message_id] = text

    def delete(self, address: Address, message_id: str) -> None:
        with self._lock:
            self._kept[address.details["user"]].pop(message_id, None)

    def collect(self, user: str) -> list[str]:
        with self._lock:
            return list(self._kept.pop(user, {}).values())

    def open_dm(self, user: str, event_id: str, worth_seconds: float = 3600) -> Address:
        return Address(f"{_LANE}-{user}", {"user": user, "event_id": event_id})

    @property
    def owners(self) -> frozenset[str]:
        return frozenset([USER])

    def reaches(self, user: str) -> bool:
        return user == USER

    def save(self, event_id: str, name: str, content: bytes) -> str:
        """Returns the file's path."""
        path = self._home / "files" / f"{hashlib.sha256(event_id.encode()).hexdigest()[:12]}-{name}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.touch(mode=0o600)  # an export holds private conversations
            path.write_bytes(content)
        except OSError as error:
            raise StoreError(f"{path} cannot be written ({error.strerror}). Check DINAH_HOME.") from error
        return str(path)

    def ping(self, incoming: Incoming, store_seconds: float) -> str:
        return self._messages.text("terminal.ping", store=f"{store_seconds * 1000:,.0f}")

    def help(self, incoming: Incoming, name: str, commands: str) -> str:
        return f"{commands}\n{self._messages.text('terminal.help')}"
