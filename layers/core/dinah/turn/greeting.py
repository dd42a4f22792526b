"""Whether a character's greeting goes out. It is its author's text, posted word for word or not at all."""

from dataclasses import dataclass

from dinah.turn.adaptation.mood import read_mood
from dinah.turn.crisis.excerpts import unacted
from dinah.turn.prompt.character import Character
from dinah.turn.safety import ReplyContext
from dinah.turn.understanding import Understanding

_AS_FICTION = ReplyContext(
    is_companion=False, is_character=True, is_in_scene=True, is_leaving=False, doubts_humanity=False
)


@dataclass(frozen=True)
class Greeting:
    text: str = ""
    is_withheld: bool = False


def greeting_for(understanding: Understanding) -> Greeting:
    """None for someone who needs something other than a story."""
    state, context, aside = understanding.state, understanding.context, understanding.aside
    text = Character(context.persona, context.incoming, state.situation, state.plan).scene_greeting()
    asks_what_it_is = understanding.doubts_humanity and aside.reply != "scene"
    if not text or context.risk or _is_upset_or_leaving(understanding) or asks_what_it_is:
        return Greeting()
    if aside.greeting_is_unfit or context.services.safety.offences(text, _AS_FICTION):
        return Greeting(is_withheld=True)
    return Greeting(text)


def _is_upset_or_leaving(understanding: Understanding) -> bool:
    if mood := understanding.aside.mood:
        return mood in ("hurting", "leaving")
    return read_mood(understanding.context.services.lexicon, unacted(understanding.state.own_words)).distress
