"""Finds the stretches of a message that must never be cut: code, addresses, Markdown and quotations.

A span's inside excludes its own opening mark, so that a run of unclosed marks is not read again from each.
"""

import regex

from dinah.core.patterns import deferred

FENCE = regex.compile(r"```.*?(?:```|\Z)", regex.DOTALL)
EMOTICON = r"(?<![^\s.!?])(?:[:;]-?[()DP]|<3)(?!\w)"
SMILE = "☺"  # stands in for an emoticon, whose bracket opens nothing

# Nothing in these is prose, so no mark in them ends a sentence or asks a question.
_LITERAL = deferred(
    rf"""
      (?P<emoticon>{EMOTICON})
    | ```.*?(?:```|\Z)
    | ``[^`\n][^\n]*?`` | `[^`\n]+`
    | (?<=\])\((?:[^()\s]|\([^()\s]*\))+\)
    | <(?:https?://|[@\#]|a?:|t:)[^<>\s]+>
    | (?i:https?://|\bwww\.)[^\s<>"，。！？؟」』]*[^\s<>"'.,;:!?)\]*_~|”’»…，。！？؟」』]
    """,
    regex.DOTALL | regex.VERBOSE,
)
_QUOTATION = regex.compile(
    r"""
      (?<!\d)"(?:[^"\n]|\n(?!\n))++" | “[^“”]++” | „[^„”“"]++[”“"] | «[^«»]++» | 「[^「」]++」 | 『[^『』]++』
    | (?<![\w.!?])['‘]\p{L}(?:[^\n.!?]{0,200}?(?<=\S)|[^\n]{0,400}?[.!?])['’](?!\w)
    | \((?:[^()\n]|\n(?!\n)|\([^()\n]*+\))++\) | （[^（）]++）
    """,
    regex.VERBOSE,
)
_MARKDOWN = regex.compile(
    r"""
      (\*\*\*|\*\*|__|~~|\|\|).+?\1
    | \*(?=[^\s*])(?:[^*\n]|\n(?!\n)|\*\*)++(?<=\S)\*
    | (?<!\w)_(?=\S)(?:[^_\n]|(?<=\w)_(?=\w)){1,400}+(?<=\S)_(?!\w)
    | \[[^\[\]\n]++\]
    | (?<=^|\n)>>>\ .+ | (?<=^|\n)>\ [^\n]+(?:\n>[^\n]*)*
    """,
    regex.DOTALL | regex.VERBOSE,
)
_BLOCK_QUOTE = deferred(r"(?<=^|\n)(?:>>> .+|> [^\n]+)|﴿[^﴾﴿]++﴾|﴾[^﴾﴿]++﴿", regex.DOTALL)
_ENDS_A_SENTENCE = deferred(r"(?r)([.!?。！？؟])[\p{Pe}\p{Pf}\p{Pi}\"'*_~|]*")
_NEW_SENTENCE = deferred(r"\Z|(?=\s)[^\w\n]{0,40}(?:\p{Lu}|\n|\Z)")
_MORE_OF_THE_SENTENCE = deferred(r"[\w.。]")


def hide_literals(text: str) -> str:
    """The text at the same length, with code and addresses turned into plain words."""
    return _LITERAL.sub(lambda match: (SMILE if match["emoticon"] else "x") * len(match[0]), text)


def hide_spans(text: str) -> str:
    """The text at the same length, with every span turned into one word that keeps the span's last mark."""
    hidden = hide_literals(text)
    pieces, position = [], 0
    for start, end in _merged([match.span() for each in (_QUOTATION, _MARKDOWN) for match in each.finditer(hidden)]):
        last_mark = _ENDS_A_SENTENCE.match(hidden, start, end)
        # Only a capital shows that the sentence does not go on, as it does in: He asked "why?" and left.
        closes = last_mark and _NEW_SENTENCE.match(hidden, end)
        pieces += [hidden[position:start], "X" * (end - start - 1), last_mark[1] if last_mark and closes else "x"]
        position = end
    return "".join([*pieces, hidden[position:]])


def hide_quotations(text: str) -> str:
    """The text at the same length, with only what is in the writer's own voice left. Round brackets are."""
    hidden = _BLOCK_QUOTE.sub(lambda match: "…" * len(match[0]), hide_literals(text))
    return _QUOTATION.sub(lambda match: match[0] if match[0][0] in "(（" else "…" * len(match[0]), hidden)


def hide_inner_quotations(text: str) -> str:
    """Hides literals, and the quotations that a sentence only mentions on its way to its own end."""
    hidden = hide_literals(text)
    return _QUOTATION.sub(
        lambda match: (
            "x" if match[0][0] not in "(（" and _MORE_OF_THE_SENTENCE.search(hidden, match.end()) else match[0]
        ),
        hidden,
    )


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
