"""The parts of a message that are read: a window at a time, and with or without what is only acted or quoted."""

from collections.abc import Iterator

from dinah.core.patterns import deferred

_WINDOW = 4000  # a passage's cost grows with the square of its length
_OVERLAP = 400
_SENTENCE_END = deferred(r"[.!?؟]\s|[。\n]")
_SPACE = deferred(r"\s")
# One or two words between asterisks are emphasis, two asterisks are bold, and "k*ll" is a censored word.
_ACTION = deferred(r"(?<![\w*])\*(?=[^\s*]++ [^\s*]++ [^\s*]|\p{Han}|\p{Hiragana})[^*\n]{1,600}+\*(?![\w*])")
_QUOTATION = deferred(r'["“„«「][^"“”„«»「」\n]{1,600}+["”“»」]')
_LETTER = deferred(r"\p{L}")


def windows(text: str) -> Iterator[str]:
    """They overlap, so that every statement is whole in one of them."""
    start = 0
    while len(text) - start > _WINDOW:
        end = _joint(text, start + _WINDOW - _OVERLAP)
        yield text[start:end]
        start = _joint(text, end - 2 * _OVERLAP)
    yield text[start:]


def unquoted(text: str) -> str:
    """Without the words of others. A message that is all quotation has nobody else to give them to."""
    rest = _QUOTATION.sub(". ", text)
    return rest if _LETTER.search(rest) else text


def unacted(text: str) -> str:
    """Without role-play's *actions*."""
    return _ACTION.sub(". ", text)


def _joint(text: str, start: int) -> int:
    """The best place to cut soon after `start`: a cut inside a sentence could part an idiom from its ending."""
    found = _SENTENCE_END.search(text, start, start + _OVERLAP) or _SPACE.search(text, start, start + _OVERLAP)
    return found.end() if found else start
