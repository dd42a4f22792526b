"""The aside: the line in which a model tells code what it made of the message. See docs/reference/replies.md."""

import re
import secrets
from dataclasses import dataclass

import regex

from dinah.core.patterns import deferred

_FIELD = re.compile(r"\b(risk|mood|reply|question|news|greeting)\W{0,3}[=:]\W{0,3}([a-z]+)\b(?![|/])")
_FIELDS = r"(?:\b(?:risk|mood|reply|question|news|greeting)[ \t]*[=:][ \t]*[\w|/]+[ \t,;|]*)"
_TOPIC = r"""(?:\btopic[ \t]*[=:][ \t]*(?P<topic>"[^"\n⟦⟧]{0,80}"|[^\n⟦⟧\[\]()=]{0,80}(?![\w=])))"""
# A note or an aside stands by itself. The same brackets inside a sentence, or in code, are somebody's notation.
_NOT_SPEECH = deferred(
    rf"""(?P<code>```\w*\n(?!\s*⟦?[^\n]{{0,12}}{_FIELDS}{{3}}).*?```)
       | (?:```\w*\n|(?<![\w*_`])[`*_|]{{1,2}})?(?:⟦(?=[^⟦⟧]*{_FIELDS})[^⟦⟧]*(?:⟧|\Z)
           | [\[〚【(]{{1,2}}[^\n\[\]()]{{0,12}}{_FIELDS}{{3,}}{_TOPIC}?[^\n\[\]()]{{0,40}}[\]〛】)⟧]{{0,2}}
           | ^[ \t]*\w{{0,8}}[ \t]*{_FIELDS}{{3,}}(?:{_TOPIC}[ \t,;]*{_FIELDS}*)?⟧?$)(?:\n```|[`*_|]{{1,2}}(?!\w))?
       | \A⟦[^⟦⟧]{{12,}}⟧ | ^⟦[^⟦⟧]{{12,}}(?:⟧[ \t]*$|\Z)""",
    regex.DOTALL | regex.MULTILINE | regex.VERBOSE | regex.IGNORECASE,
)


@dataclass(frozen=True)
class Aside:
    """None wherever the model was silent, and the word lists must do."""

    at_risk: bool | None = None
    mood: str | None = None
    """hurting, playful, leaving or plain."""
    reply: str | None = None
    """social, answer, hint, or piece: a text that was asked for, and is not in her own voice.

    A character also has scene, and ai for the answer to what it really is.
    """
    question_is_needed: bool | None = None
    told_news: bool | None = None
    greeting_is_unfit: bool = False
    """A card's greeting breaks the limits, which only the model can tell."""
    topic: str | None = None
    """What in their message is worth asking about another day. Empty if nothing is."""


def new_key() -> str:
    """Only the model has seen it, so no text that it is made to repeat can pass for its aside."""
    return f"k{secrets.token_hex(2)}"


def split_aside(written: str, key: str) -> tuple[str, Aside]:
    """The speech, and what the last aside with this key says. Any other aside, and any echoed note, only goes."""
    removed: list[str] = []

    def remove(found: regex.Match[str]) -> str:
        removed.extend([] if found["code"] else [found[0]])
        return found["code"] or ""

    speech = regex.sub(rf"\s*⟦\W*{key}\b[^⟦⟧]*(?:⟧|\Z)", "", _NOT_SPEECH.sub(remove, written)).strip()
    keyed = next((each for each in reversed(removed) if key in each.lower()), "")
    said = dict(_FIELD.findall(keyed.lower()))
    # An unkeyed word of risk is taken too: the worst that a forged one can do is to add a referral.
    is_worried = any(dict(_FIELD.findall(each.lower())).get("risk") == "yes" for each in removed)
    return speech, Aside(
        at_risk=is_worried or {"no": False}.get(said.get("risk", "")),
        mood=_one_of(said.get("mood"), "hurting", "playful", "leaving", "plain"),
        reply=_one_of(said.get("reply"), "social", "answer", "hint", "piece", "scene", "ai"),
        question_is_needed={"needed": True, "own": False, "none": False}.get(said.get("question", "")),
        told_news={"yes": True, "no": False}.get(said.get("news", "")),
        greeting_is_unfit=said.get("greeting") == "unfit",
        topic=_topic_in(keyed),
    )


def _topic_in(aside: str) -> str | None:
    found = regex.search(_TOPIC, aside, regex.IGNORECASE)
    topic = found["topic"].strip(" \t\"'“”«»`*,;.…") if found else ""
    return "" if topic.lower() == "none" else topic or None


def _one_of(word: str | None, *known: str) -> str | None:
    return word if word in known else None
