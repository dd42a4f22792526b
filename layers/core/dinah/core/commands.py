"""Commands as data, so that Discord, the terminal, /help and the manual all read one declaration.

The descriptions are in the message files, under `[commands.<name>]`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from dinah.core.jobs import ENGINE_JOBS, Job, JobKind, JobType, Lane
from dinah.core.limits import MAX_MESSAGE_CHARACTERS

if TYPE_CHECKING:  # the webhook has no use for them, and they would add 7% to its cold start
    from dinah.core.incoming import Incoming
    from dinah.core.outgoing import Outgoing

Handler = Callable[["Incoming"], "Outgoing"]
TurnHandler = Callable[["Incoming", Handler], "Outgoing"]
"""It gets the call, and a function that has the persona answer a message."""


@dataclass(frozen=True)
class Option:
    name: str
    kind: Literal["text", "integer", "boolean", "user", "role", "attachment"] = "text"
    required: bool = False
    max_length: int | None = None
    choices: Sequence[str] = ()
    synonyms: Sequence[tuple[str, str]] = ()
    """Pairs of a word and the choice that it stands for in the terminal, which has no menu of choices."""
    suggest: Callable[[str], list[str]] | None = None
    """Autocomplete. It runs in the webhook, so it may use no store and no heavy import."""


@dataclass(frozen=True)
class Command:
    name: str
    options: Sequence[Option] = ()
    subcommands: Sequence["Command"] = ()
    to_message: Callable[["Incoming"], "Incoming"] | None = None
    """Makes a message to the persona out of the options. Such a command has no handler."""
    takes_turn: bool = False
    """It has a TurnHandler, which a retried job calls again for as long as none of the answer has been sent."""
    lane: Lane = Lane.COMMANDS
    private: bool = True
    """Only the caller sees the answer. A command with a `private` option lets the caller choose."""
    admin: bool = False
    for_moderators: bool = False
    needs_access: bool = False
    """It fills the operator's store, so it is not for any stranger who manages a server."""
    rate_limited: bool = False
    """It costs the operator more than a read, and counts as a message against the rate limit."""
    erases: bool = False
    """The queue keeps no trace of it afterwards, and a failure says that it may be half done."""
    on_message: bool = False
    """It is in a message's menu. Its options are that message's `id`, `place` and `sent_at`, and unless it erases,
    its `author`, `text` and `files`."""
    on_button: bool = False
    """Only a button runs it, and its answer is a new message."""
    is_default: bool = False
    """The subcommand that the terminal takes when none is typed."""
    needs: Literal["companion", "story"] | None = None
    """It is offered only with a persona that is one, or has one."""
    always_registered: bool = False
    """Even if no hosted persona has what it `needs`: any server may import one that does."""

    @property
    def key(self) -> str:
        """Its name in the message files."""
        return self.name.lower().replace(" ", "_")

    def leaves(self) -> Iterator[tuple[str, "Command"]]:
        """What can be run, by full name: its subcommands, or else itself."""
        yield from ((f"{self.name} {each.name}", each) for each in self.subcommands)
        if not self.subcommands:
            yield self.name, self


MESSAGE_OPTIONS = (
    Option("message", required=True, max_length=MAX_MESSAGE_CHARACTERS),
    Option("file", "attachment"),
    Option("private", "boolean"),
)


def as_message(call: "Incoming") -> "Incoming":
    """The `to_message` of a command with MESSAGE_OPTIONS."""
    file = call.options.get("file")
    return replace(call, text=str(call.options.get("message") or ""), attachments=[file] if file else [])


@dataclass(frozen=True)
class Spec:
    """What the queue has to know of a feature. The webhook imports every spec.py, so they stay light."""

    commands: Sequence[Command] = ()
    jobs: Sequence[JobType] = ()
    only_if_named: bool = False
    """Its only part in a turn is a toolset that a persona must name, and that does not reach outside.

    A function then does not load it for any other persona's turn, and its commands come only with such a persona."""
    or_if_set: str = ""
    """A setting that brings those commands too."""


class Catalogue:
    """Every feature's commands and jobs."""

    def __init__(self, specs: Mapping[str, Spec]) -> None:
        self.specs = specs
        self.commands = [command for spec in specs.values() for command in spec.commands]
        self.job_types = [*ENGINE_JOBS, *(each for spec in specs.values() for each in spec.jobs)]
        self._by_name = dict(leaf for command in self.commands for leaf in command.leaves())
        self.owners = {
            leaf: name for name, spec in specs.items() for command in spec.commands for leaf, _ in command.leaves()
        }
        """The name of each command's feature, by the command's full name."""

    def find(self, name: str) -> Command | None:
        """By its full name, such as `access allow`."""
        return self._by_name.get(name)

    def resolved(self, incoming: "Incoming") -> "Incoming":
        """The message that a command such as /chat stands for. Anything else comes back as it is."""
        command = self.find(incoming.command)
        return replace(command.to_message(incoming), command="") if command and command.to_message else incoming

    def job_type(self, kind: str) -> JobType:
        return next((each for each in self.job_types if each.kind == kind), JobType(kind))

    @property
    def background_kinds(self) -> set[str]:
        return {each.kind for each in self.job_types if each.is_background}

    def erases(self, job: Job) -> bool:
        command = self.find(job.body.get("command", "")) if job.kind == JobKind.COMMAND else None
        return self.job_type(job.kind).erases or bool(command and command.erases)
