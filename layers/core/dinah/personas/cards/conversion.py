"""Turns a card into a persona, and counts what has to be left out."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dinah.core.errors import Refused
from dinah.core.messages import fill
from dinah.llm.model import estimate_tokens
from dinah.personas.cards.card import Card, handle_for
from dinah.personas.cards.lorebook import lore_entries, lore_settings
from dinah.personas.cards.short_form import examples, sample_chats, short_profile
from dinah.personas.macros import settle, unknown_macros, without_unknown_macros
from dinah.personas.persona import Instruction, Persona, PersonaFile
from dinah.personas.sizes import excerpt

MAX_PROFILE_TOKENS = 16_000  # with the limits and some rules, it still fits an endpoint's usual budget
_MAX_REMINDER_TOKENS = 500
_ORIGINAL = re.compile(r"\{\{\s*original\s*\}\}", re.IGNORECASE)
_PROSE = ("description", "personality", "scenario", "mes_example", "system_prompt", "post_history_instructions")


@dataclass(frozen=True)
class Conversion:
    persona: Persona
    """As it would be written in a folder, with its macros."""
    left_out: Counter[str]
    """By the key of its text under `[cards.left_out]`."""


def convert(card: Card, words: Mapping[str, str]) -> Conversion:
    """Raises Refused."""
    name = card.nickname if handle_for(card.nickname) else card.name
    left_out: Counter[str] = Counter()

    def tidy(text: str) -> str:
        left_out["macros"] += len(unknown_macros(text))
        return without_unknown_macros(text)

    def tidy_all(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(tidy, texts)))

    # What {{original}} stands for goes in once at most. Dinah's own note is sent whatever the card says.
    opening = fill(words["profile.opening"], name=card.name)
    system = _ORIGINAL.sub(lambda _: opening, card.system_prompt, count=1) or opening
    card = card.model_copy(update={field: tidy(_ORIGINAL.sub("", getattr(card, field))) for field in _PROSE})
    reminder = excerpt(card.post_history_instructions, _MAX_REMINDER_TOKENS)
    left_out["reminder"] += reminder != card.post_history_instructions.strip()
    file = PersonaFile(
        name=name,
        triggers=[each for each in dict.fromkeys([name, card.name]) if len(each) > 1],
        standard_limits=True,
        lore=lore_settings(card.character_book),
        examples=examples(card, name, words),
    )
    profile = _profile(card, name, without_unknown_macros(system), words, left_out)
    persona = Persona(
        id=handle_for(name),
        file=file,
        profile=Instruction(profile, short_profile(card, name, words)),
        greetings=tidy_all([card.first_mes, *card.alternate_greetings]),
        channel_greetings=tidy_all(card.group_only_greetings),
        lore=lore_entries(card.character_book, tidy, left_out),
        reminder=reminder,
    )
    return Conversion(persona, +left_out)


def _profile(card: Card, name: str, system: str, words: Mapping[str, str], left_out: Counter[str]) -> str:
    def size(text: str) -> int:
        return estimate_tokens(settle(text, name))

    parts = {"description": card.description, "personality": card.personality, "scenario": card.scenario}
    sections = [system, *(fill(words[f"profile.{key}"], text=text) for key, text in parts.items() if text)]
    used = sum(map(size, sections))
    if used > MAX_PROFILE_TOKENS:
        raise Refused("cards.profile_too_long", size=f"{used:,}", limit=f"{MAX_PROFILE_TOKENS:,}")
    for chat in sample_chats(card.mes_example):
        sample = fill(words["profile.sample"], text=chat)
        used += size(sample)
        if used <= MAX_PROFILE_TOKENS:
            sections.append(sample)
        else:
            left_out["samples"] += 1
    return "\n\n".join(filter(None, sections))
