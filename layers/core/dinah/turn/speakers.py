"""Keeps a reply to the persona's own lines: models put a label before them, and go on to write the person's too."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from operator import not_

import regex

from dinah.core.folding import fold
from dinah.core.patterns import deferred
from dinah.turn.pacing.spans import FENCE

_LABEL = deferred(
    r"^[ \t]*(?:\#{2,4} )?(?P<bold>\*\*|__)?(?P<name>[\w{][^\n:：*`\"“]{0,79}?)"
    r"(?(bold)(?:[:：](?P=bold)|(?P=bold)[:：])|(?::(?=\s)|：))[ \t]*",
    regex.MULTILINE,
)
_ANY_PERSON = {"user", "human", "{{user}}"}
_ANY_PERSONA = {"assistant", "{{char}}"}


@dataclass(frozen=True)
class Speakers:
    persona: str
    person: str
    others: Collection[str] = ()
    """Who else has spoken in the channel."""
    has_extras: bool = False
    """A character gives lines to the people of its story too, so only a player's line is out of place."""


def has_labelled_lines(text: str) -> bool:
    """Whether it quotes a dialogue itself, as a chat to be translated does."""
    return len(_LABEL.findall(text)) > 1


def own_lines(text: str, speakers: Speakers) -> str:
    """Up to where somebody else would speak, without the persona's label. A list of names is no dialogue."""
    labels = list(_LABEL.finditer(FENCE.sub(lambda block: "`" * len(block[0]), text)))
    names = [fold(label["name"]).strip() for label in labels]
    hers = [name in _ANY_PERSONA or name in _forms_of(speakers.persona) for name in names]
    start, end = 0, len(text)
    for index, label in enumerate(labels):
        if hers[index] or not _is_a_turn(text, labels, names, hers, index, speakers):
            continue
        if text[start : label.start()].strip():
            end = label.start()
            break
        if any(hers[index:]):  # it repeated the person's line before its own
            start = labels[hers.index(True, index)].start()
    if speakers.has_extras and any(start <= each.start() < end for each in compress(labels, map(not_, hers))):
        return text[start:end].strip()  # among other speakers, its label says which lines are its own
    kept = ""
    for label, is_hers in zip(labels, hers, strict=True):
        if is_hers and start <= label.start() < end and not _is_in_a_list(text, label):
            kept, start = kept + text[start : label.start()], label.end()
    return (kept + text[start:end]).strip()


def _is_a_turn(
    text: str, labels: list[regex.Match[str]], names: list[str], hers: list[bool], index: int, speakers: Speakers
) -> bool:
    if _is_in_a_list(text, labels[index]):
        return False
    strangers = {name for name, is_hers in zip(names, hers, strict=True) if not is_hers}
    present = {form for name in (speakers.person, *speakers.others) for form in _forms_of(name)} | _ANY_PERSON
    if speakers.has_extras:
        return names[index] in present
    if any(hers[index:]):  # she answers it, so it is somebody's line, even under a name that we don't know
        return len(strangers) == 1 or names[index] in present
    return names[index] in present and (len(strangers) == 1 or (any(hers) and strangers <= present))


def _is_in_a_list(text: str, label: regex.Match[str]) -> bool:
    """After "The scores:", or before a number."""
    before = text[: label.start()].rstrip().splitlines()
    lead = next((line for line in reversed(before) if not _LABEL.match(line)), "")
    is_a_figure = regex.match(r"[*`]*[-+$€£]?\d", text, pos=label.end())
    return bool(before) and (lead.rstrip("*_ ").endswith((":", "：")) or bool(is_a_figure))


def _forms_of(name: str) -> set[str]:
    words = fold(name).removeprefix("the ").split()
    return {fold(name).strip(), " ".join(words), *words[:1]}
