"""A card's lorebook as a persona's lore."""

import re
from collections import Counter
from collections.abc import Callable

from dinah.llm.model import estimate_tokens
from dinah.personas.cards.card import Book, BookEntry
from dinah.personas.persona import MAX_LORE_TOKENS, MAX_SCAN_DEPTH, AlsoNeeds, LoreEntry, LoreSettings

_PATTERN = re.compile(r"/.+/[dgimsuvy]*", re.DOTALL)
_DECORATOR = re.compile(r"^[ \t]*@@+(\w*).*\n?", re.MULTILINE)
_SELECTIVE_LOGIC: tuple[AlsoNeeds, ...] = ("any", "not_all", "none", "all")


def lore_settings(book: Book) -> LoreSettings:
    """The card's own, brought within the limits. Apps write 0 for "not set"."""
    usual = LoreSettings()
    return LoreSettings(
        scan_depth=min(max(book.scan_depth or 0, 0) or usual.scan_depth, MAX_SCAN_DEPTH),
        budget=min(max(book.token_budget or 0, 0) or usual.budget, MAX_LORE_TOKENS),
        recursive=book.recursive_scanning,
    )


def lore_entries(book: Book, tidy: Callable[[str], str], left_out: Counter[str]) -> tuple[LoreEntry, ...]:
    """In the order in which they go into a prompt. What can't be kept is counted in `left_out`."""
    ordered = sorted(book.entries, key=lambda each: (each.position == "after_char", each.insertion_order))
    entries = tuple(filter(None, (_entry(each, tidy, left_out) for each in ordered)))
    budget = lore_settings(book).budget
    left_out["oversized_entries"] = sum(estimate_tokens(each.text) > budget for each in entries)
    return entries


def _entry(entry: BookEntry, tidy: Callable[[str], str], left_out: Counter[str]) -> LoreEntry | None:
    decorators = {name.lower() for name in _DECORATOR.findall(entry.content)}
    text = tidy(_DECORATOR.sub("", entry.content).strip())
    if not (text and entry.enabled) or ("dont_activate" in decorators and "activate" not in decorators):
        left_out["idle_entries"] += 1
        return None
    always, extensions = entry.constant or "activate" in decorators, entry.extensions
    conditions = [key for key in entry.secondary_keys if key] if entry.selective else []
    keys, also = _plain(entry.keys, left_out), _plain(conditions, left_out)
    if not always and (not keys or (conditions and not also)):
        left_out["idle_entries"] += 1
        return None
    left_out["decorators"] += len(decorators - {"activate", "dont_activate"})
    left_out["chances"] += extensions.useprobability and extensions.probability < 100
    return LoreEntry(
        text=text,
        keys=keys,
        also=also,
        also_needs=_SELECTIVE_LOGIC[extensions.selectivelogic] if also else "any",
        always=always,
        case_sensitive=extensions.case_sensitive if entry.case_sensitive is None else entry.case_sensitive,
        whole_words=extensions.match_whole_words,
        priority=entry.insertion_order if entry.priority is None else entry.priority,
    )


def _plain(keys: list[str], left_out: Counter[str]) -> tuple[str, ...]:
    """Patterns are JavaScript's, and a stranger's can run for hours."""
    plain = [key for key in keys if not _PATTERN.fullmatch(key)]
    left_out["patterns"] += len(keys) - len(plain)
    return tuple(" ".join(key.split()) for key in plain if key)
