"""The one type that carries an answer out, to any transport."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from dinah.core.turns import Reply

_STORED_ONLY_IF_SET = ("speaker", "question", "hides_previews", "may_pass")


@dataclass(frozen=True)
class Address:
    """Where an answer goes. Answers in one lane are sent in order. Only the transport reads `details`."""

    lane: str
    details: dict[str, Any]


@dataclass(frozen=True)
class FileRecipe:
    """How to make a file that goes with a reply. The outbox keeps this, not the bytes."""

    name: str
    kind: str
    source: dict[str, Any]

    @classmethod
    def of_text(cls, name: str, text: str) -> "FileRecipe":
        return cls(name, "text", {"text": text})


@dataclass(frozen=True)
class Button:
    """Pressing it runs a command for whoever pressed, and the answer replaces the message."""

    label: str
    command: str
    options: dict[str, str | int | bool]

    @property
    def declines(self) -> bool:
        """It answers no to the question, and leaves everything as it is."""
        return bool(self.options.get("keep"))


@dataclass(frozen=True)
class PrivateReply:
    """The answer to something asked in a channel, for the one who asked."""

    user: str
    outgoing: "Outgoing"
    if_undelivered: str
    """What the channel is told instead, when the person can't be reached in private."""


@dataclass(frozen=True)
class Outgoing:
    """A reply, with what its sender needs beyond the public fields."""

    reply: Reply
    referral: str | None = None
    """The one of `reply.notices` that must not be shown as small print."""
    files: list[FileRecipe] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)
    private: PrivateReply | None = None
    """With one, `reply` only points to it."""
    speaker: str = ""
    """The character whose words they are, where others write through the same bot."""
    question: str = ""
    """What the buttons answer. It is code's, and goes with them in a message of its own, exactly as it is."""
    hides_previews: bool = False
    """The transport must not open its links to preview them."""
    may_pass: bool = False
    """It is an error that the same message may not meet in a minute."""

    @classmethod
    def saying(
        cls, text: str, *files: FileRecipe, buttons: Sequence[Button] = (), data: dict[str, Any] | None = None
    ) -> "Outgoing":
        return cls(Reply(messages=[text], delays=[0.0], data=data), files=list(files), buttons=list(buttons))

    @classmethod
    def failing(cls, error: str, referral: str | None = None) -> "Outgoing":
        return cls(Reply(error=error, notices=[referral] if referral else []), referral)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Outgoing":
        files, buttons = [FileRecipe(**each) for each in data["files"]], [Button(**each) for each in data["buttons"]]
        if private := data["confidence"]:
            private = PrivateReply(**private | {"outgoing": cls.from_dict(private["outgoing"])})
        optional = {name: data[name] for name in _STORED_ONLY_IF_SET if name in data}
        return cls(Reply(**data["reply"]), data["referral"], files, buttons, private, **optional)

    def to_dict(self) -> dict[str, Any]:
        """As the outbox stores it, where `private` is called `confidence`."""
        data = {name: value for name, value in asdict(self).items() if value or name not in _STORED_ONLY_IF_SET}
        private = data.pop("private")
        return data | {"confidence": self.private and private | {"outgoing": self.private.outgoing.to_dict()}}
