"""Turns what the model wrote into messages that keep the persona's promises."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import regex

from dinah.conversation.pacing import parts
from dinah.conversation.pacing.questions import close_gap, limit_questions
from dinah.conversation.pacing.sentences import Sentence, join_sentences, split_sentences
from dinah.domain.errors import ModelError, ModelFailure
from dinah.domain.limits import DISCORD_FILES
from dinah.domain.turns import FileRecipe
from dinah.personas.persona import Persona

_MAX_DRAFT_CHARACTERS = 60_000  # four times the usual output cap; splitting must stay quick
_ECHOED_NOTE = regex.compile(r"⟦[^⟦⟧]*(?:⟧|\Z)\s*")
_CODE_BLOCK = regex.compile(r"```(\w*)[^\n]*\n(.*?)(?:```)?\Z", regex.DOTALL)


@dataclass(frozen=True)
class Shaped:
    """No messages: nothing that the model wrote could be kept."""

    messages: list[str]
    files: list[FileRecipe]
    overflowed: bool
    """Sentences had to be dropped for length."""


def shape(
    draft: str,
    persona: Persona,
    *,
    wanted: int,
    questions: str,
    is_forbidden: Callable[[str], bool],
    mend: Callable[[str], str] = str,
) -> Shaped:
    """`questions` is how many may stay: "none", "one" or "all". What `mend` adds is held to the same promises."""
    max_length = persona.file.pacing.max_part_length

    def paced(sentences: list[Sentence]) -> list[Sentence]:
        if questions == "all":
            return sentences
        return limit_questions(sentences, allowed=questions == "one", max_length=max_length)

    def grouped(sentences: list[Sentence]) -> list[str] | None:
        mended = paced(_mended(sentences, mend, is_forbidden))
        return parts.group(mended, wanted, max_length) if mended else None

    sentences: list[Sentence] = []
    files: list[FileRecipe] = []
    for sentence in _permitted(_read(draft), is_forbidden):
        if sentence.is_code_block and len(sentence.text) > max_length and len(files) < DISCORD_FILES:
            files.append(_as_file(sentence.text, len(files) + 1))
            close_gap(sentences, sentence)
        else:
            sentences.append(sentence)
    if not (sentences := paced(sentences)):
        return Shaped([], files, overflowed=False)
    if messages := grouped(sentences):
        return Shaped(messages, files, overflowed=False)
    fitting = parts.group_what_fits(sentences, wanted, max_length)
    if mend(text := "\n\n".join(fitting)) != text:  # more sentences go, to make room for what the rules add
        kept = split_sentences(text)
        attempts = (grouped(kept[:count]) for count in range(len(kept), 0, -1) if not kept[count - 1].leads_on)
        fitting = next(filter(None, attempts), fitting)
    return Shaped(fitting, files, overflowed=True)


def keep_whole(
    draft: str, persona: Persona, is_forbidden: Callable[[str], bool], mend: Callable[[str], str] = str
) -> Shaped:
    """An assistant's answer is one message of any length. Its sender continues or attaches it."""
    if len(draft) > _MAX_DRAFT_CHARACTERS:
        raise ModelError(ModelFailure.BROKEN)
    sentences = _mended(_permitted(_read(draft), is_forbidden), mend, is_forbidden)
    return Shaped([join_sentences(sentences)] if sentences else [], [], overflowed=False)


def unwrapped(draft: str) -> str:
    """Without the note or the quotes that models sometimes put around a reply."""
    text = _ECHOED_NOTE.sub("", draft[:_MAX_DRAFT_CHARACTERS]).strip()
    return text[1:-1] if regex.fullmatch(r'"[^"]+[.!?][^"]+"|“[^“”]+[.!?][^“”]+”', text) else text


def _mended(
    sentences: list[Sentence], mend: Callable[[str], str], is_forbidden: Callable[[str], bool]
) -> list[Sentence]:
    """The filter runs before and after, so that a rule can neither disguise a forbidden sentence nor add one."""
    text = join_sentences(sentences)
    if not text or (mended := mend(text)) == text:
        return sentences
    return _permitted(split_sentences(mended), is_forbidden)


def _permitted(sentences: list[Sentence], is_forbidden: Callable[[str], bool]) -> list[Sentence]:
    kept: list[Sentence] = []
    for sentence in sentences:
        if not is_forbidden(sentence.text):
            kept.append(sentence)
        else:
            close_gap(kept, sentence)
    return kept


def _read(draft: str) -> list[Sentence]:
    sentences = split_sentences(unwrapped(draft))
    if len(draft) > _MAX_DRAFT_CHARACTERS:
        sentences = sentences[:-1]
    if sentences and sentences[-1].is_code_block and sentences[-1].text.count("```") == 1:
        sentences[-1] = replace(sentences[-1], text=f"{sentences[-1].text}\n```")
    return sentences


def _as_file(block: str, number: int) -> FileRecipe:
    match = _CODE_BLOCK.match(block)
    return FileRecipe(f"code-{number}.txt", "text", {"text": match[2] if match else block})
