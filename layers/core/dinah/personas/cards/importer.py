"""From a file's bytes to a character, with a report for whoever brought it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dinah.core.errors import Refused
from dinah.core.messages import Messages
from dinah.personas.cards.card import Card, fields_of, handle_for, read_card
from dinah.personas.cards.containers import unpack
from dinah.personas.cards.conversion import convert
from dinah.personas.persona import Persona

UNDO = "default"  # in place of a persona's name: undo the choice


@dataclass(frozen=True)
class Import:
    json: str
    """The card as it came, unknown fields and all."""
    card: Card
    persona: Persona
    left_out: Mapping[str, int]
    encoding: str | None
    """Of a card that came as a text file."""

    def report(self, messages: Messages, locale: str | None = None) -> str:
        persona = self.persona
        greetings = len(persona.greetings) + len(persona.channel_greetings)
        lines = [
            messages.text("cards.imported", locale, name=persona.name, greetings=greetings, lore=len(persona.lore))
        ]
        lines.append(messages.text("cards.some_left_out" if self.left_out else "cards.nothing_left_out", locale))
        lines += [f"- {messages.text(f'cards.left_out.{key}', locale, count=n)}" for key, n in self.left_out.items()]
        return "\n".join(lines)


def read_import(raw: bytes, words: Mapping[str, str]) -> Import:
    """Raises Refused."""
    unpacked = unpack(raw)
    fields = fields_of(unpacked.document)
    card = read_card(fields)
    conversion = convert(card, words)
    unused = {
        "media": unpacked.has_media or _has(fields, "assets"),
        "notes": _has(fields, "creator_notes", "creator_notes_multilingual", "creator", "tags"),
        "extensions": _has(fields, "extensions"),
    }
    left_out = dict(conversion.left_out) | {key: 1 for key, is_there in unused.items() if is_there}
    return Import(unpacked.json, card, conversion.persona, left_out, unpacked.encoding)


def chosen_handle(name: str) -> str:
    """Raises Refused."""
    if (handle := handle_for(name)) in ("", UNDO):
        raise Refused("cards.bad_handle")
    return handle


def _has(fields: Mapping[str, Any], *names: str) -> bool:
    return any(fields.get(name) for name in names)
