"""Keeps the few things that a person talks about, and picks those worth a question."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.memory.matching import SearchPhrase
from dinah.turn.adaptation.habits import Habits, Topic
from dinah.turn.adaptation.nouns import Mention, NounFinder
from dinah.turn.language.lexicon import Lexicon

MAX_TOPICS = 12
MAX_NEW_PER_MESSAGE = 3
MAX_OFFERED = 3
MAX_LABEL_BYTES = 68  # as escaped JSON: 11 Persian or Japanese characters
RECURRING_FROM = 2  # earlier messages
FRESH_TURNS = 4
FRESH_TIME = timedelta(hours=2)
COOLDOWN_AFTER_ASKING = timedelta(days=3)
FORGOTTEN_AFTER = timedelta(days=30)
_HALF_LIFE = timedelta(days=5)
_MOST_MENTIONS = 5  # or an old favourite would never give way
_NOUN_WEIGHT = 4


class Topics:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._finders: dict[str, NounFinder] = {}

    def recurs(self, habits: Habits, text: str, at: datetime) -> bool:
        raised = self._raised_in(text, _remembered(habits, at))
        return any(topic.is_noun and topic.mentions >= RECURRING_FROM for topic in raised)

    def worth_asking(self, habits: Habits, text: str, at: datetime) -> list[str]:
        due = [topic for topic in _remembered(habits, at) if _is_due(topic, habits.turns, at)]
        raised = self._raised_in(text, due)
        others = [topic for topic in due if topic not in raised]
        others.sort(key=lambda topic: (topic.asked_at is not None, -_weight(topic, at)))
        return [topic.label for topic in others[:MAX_OFFERED]]

    def cool_down(self, habits: Habits, question: str, at: datetime) -> Habits:
        asked, now = self._raised_in(question, list(habits.topics)), at.replace(microsecond=0)
        topics = (replace(topic, asked_at=now) if topic in asked else topic for topic in habits.topics)
        return replace(habits, topics=tuple(topics))

    def learn(self, habits: Habits, text: str, at: datetime, named: str | None = None) -> Habits:
        """`named` is the model's word on the topic, and without it the lists look for nouns.

        Nothing is kept from a message with a private word: the words around it would give it away.
        """
        detected = self._lexicon.language_of_message(text)
        language = detected or habits.language or DEFAULT_LANGUAGE
        topics = _remembered(habits, at)
        if not habits.crisis_left and not self._is_private(text, language):
            finder = self._finder(language)
            if named is None:  # without a sure language, a bare word could be anything, a private word included
                found = [each for each in finder.find(text) if detected or each.is_noun]
            else:  # only their own words, so that forgetting those reaches it
                is_theirs = finder.stems(named) and SearchPhrase(named).is_in(text)
                found = [Mention(named, is_noun=True, is_sure=True)] if is_theirs else []
            found = [each for each in found if len(json.dumps(each.label)) <= MAX_LABEL_BYTES]
            topics = self._merge(topics, found, language, at.replace(microsecond=0), habits.turns)
        topics.sort(key=lambda topic: -_weight(topic, at))
        return replace(habits, topics=tuple(topics[:MAX_TOPICS]), language=detected or habits.language)

    def _merge(self, topics: list[Topic], found: list[Mention], language: str, at: datetime, turn: int) -> list[Topic]:
        finder = self._finder(language)
        merged = list(topics)
        stems = [finder.stems(topic.label) for topic in topics]
        for mention in sorted(found, key=lambda each: (not each.is_sure, not each.is_noun)):
            own = finder.stems(mention.label)
            index = next((index for index, known in enumerate(stems) if known & own), None)
            if index is None and len(merged) < len(topics) + MAX_NEW_PER_MESSAGE:
                merged.append(Topic(mention.label, language, mention.is_sure, 1, at, turn))
                stems.append(own)
            elif index is not None and merged[index].said_in_turn != turn:
                merged[index] = _mentioned_again(merged[index], mention, at, turn)
        return merged

    def _is_private(self, text: str, language: str) -> bool:
        # Not every language's list: short words collide, as Polish "rak" or Italian "dio" would.
        return not {language, DEFAULT_LANGUAGE}.isdisjoint(self._lexicon.languages_matching("private", text))

    def _raised_in(self, text: str, topics: list[Topic]) -> list[Topic]:
        said = {code: self._finder(code).stems(text) for code in {topic.language for topic in topics}}
        return [each for each in topics if said[each.language] & self._finder(each.language).stems(each.label)]

    def _finder(self, language: str) -> NounFinder:
        if language not in self._finders:
            self._finders[language] = NounFinder(self._lexicon, language)
        return self._finders[language]


def _mentioned_again(topic: Topic, mention: Mention, at: datetime, turn: int) -> Topic:
    # "job interview" and "guitar lesson" say more than a later "interview" or "guitar".
    says_more = mention.is_noun and len(mention.label.split()) > len(topic.label.split())
    return replace(
        topic,
        label=mention.label if says_more else topic.label,
        is_noun=topic.is_noun or mention.is_noun,
        mentions=min(topic.mentions + 1, _MOST_MENTIONS),
        said_at=at,
        said_in_turn=turn,
    )


def _remembered(habits: Habits, at: datetime) -> list[Topic]:
    return [topic for topic in habits.topics if at - topic.said_at < FORGOTTEN_AFTER]


def _is_due(topic: Topic, turn: int, at: datetime) -> bool:
    fresh = turn - topic.said_in_turn < FRESH_TURNS and at - topic.said_at < FRESH_TIME
    is_cooling_down = topic.asked_at is not None and at - topic.asked_at < COOLDOWN_AFTER_ASKING
    return topic.is_noun and not fresh and not is_cooling_down


def _weight(topic: Topic, at: datetime) -> float:
    fading: float = 0.5 ** (abs(at - topic.said_at) / _HALF_LIFE)
    return topic.mentions * (_NOUN_WEIGHT if topic.is_noun else 1) * fading
