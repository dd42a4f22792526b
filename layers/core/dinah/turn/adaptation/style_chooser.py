"""Chooses her style and topics from a person's habits. Every method is pure: habits go in, and new ones come out."""

from dataclasses import replace
from datetime import datetime

from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.mood import read_mood
from dinah.turn.adaptation.rhythm import compare_rhythm, learn_rhythm
from dinah.turn.adaptation.style import Signals, StyleChoice, StylePreference, choose_style, learn_style
from dinah.turn.adaptation.topics import Topics
from dinah.turn.language.lexicon import Lexicon


class StyleChooser:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._topics = Topics(lexicon)

    def choose(
        self, habits: Habits, text: str, at: datetime, preference: StylePreference, *, crisis: bool
    ) -> StyleChoice:
        """Her style for this message, given the habits as they were before it."""
        signals = Signals(
            mood=read_mood(self._lexicon, text),
            rhythm=compare_rhythm(habits, text, at),
            recurring_topic=self._topics.recurs(habits, text, at),
            crisis=crisis,
        )
        return choose_style(habits, signals, preference)

    def observe(
        self, habits: Habits, text: str, at: datetime, choice: StyleChoice, *, crisis: bool, topic: str | None = None
    ) -> Habits:
        """The habits after this message. `topic` is the one in the model's aside."""
        # The style goes first, since it records the crisis that stops topics from being kept.
        habits = learn_style(habits, choice, crisis=crisis)
        habits = learn_rhythm(self._topics.learn(habits, text, at, topic), text, at)
        return replace(habits, turns=habits.turns + 1)

    def topics(self, habits: Habits, text: str, at: datetime) -> list[str]:
        """Up to three earlier topics worth asking about, best first, as the person wrote them."""
        return self._topics.worth_asking(habits, text, at)

    def asked_about(self, habits: Habits, question: str, at: datetime) -> Habits:
        """The habits after she asked this: the topics in it are not asked about for a while."""
        return self._topics.cool_down(habits, question, at)
