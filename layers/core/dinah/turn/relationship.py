"""The counters of one persona with one person: the day, the story, questions and the AI notice.

In a channel, the fields of the story are the channel's. counters.py puts the two together.
"""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, fields, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal

from dinah.personas.persona import MAX_QUESTION_INTERVAL

_PAUSE_THAT_ENDS_A_DAY = timedelta(hours=1)
_NOTICE_EVERY = timedelta(hours=3)
_CHANCES_TO_TELL = 3  # after these she may have told it without saying so in an aside
_MOST_REPEATS = 3  # of one day: its author may have given it nothing that a model takes for news
_STORY_FIELDS = ("day", "day_date", "last_at", "news_chances", "news_told", "day_repeats")

News = Literal["untold", "perhaps_told", "told"]


@dataclass(frozen=True)
class Relationship:
    """Times are ISO text, as they are stored."""

    day: int = 0
    day_date: str | None = None
    last_at: str | None = None
    news_chances: int = 0
    news_told: bool = False
    replies_since_question: int = MAX_QUESTION_INTERVAL
    notice_at: str | None = None
    day_repeats: int = 0

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Relationship":
        return cls(**{field.name: data[field.name] for field in fields(cls) if field.name in data})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def story(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORY_FIELDS}

    def with_story_of(self, other: "Relationship") -> "Relationship":
        return replace(self, **other.story)

    def may_ask(self, every: int) -> bool:
        return self.replies_since_question >= every - 1

    @property
    def news(self) -> News:
        if self.news_told:
            return "told"
        return "perhaps_told" if self.news_chances >= _CHANCES_TO_TELL else "untold"

    def needs_notice(self, at: datetime) -> bool:
        return self.notice_at is None or abs(at - datetime.fromisoformat(self.notice_at)) >= _NOTICE_EVERY

    def on_message(self, at: datetime, *, calendar_days: bool, has_news: bool = False) -> "Relationship":
        """With the day brought up to date. `at` is in the person's zone.

        A day that `has_news` is begun again if that is known not to have been told, since later days build on it.
        """
        if self.day_date is None or self.last_at is None:
            return self._starting_day(1, at)
        days_on = (at.date() - date.fromisoformat(self.day_date)).days
        paused = at - datetime.fromisoformat(self.last_at) >= _PAUSE_THAT_ENDS_A_DAY
        if days_on > 0 and calendar_days:
            return self._starting_day(self.day + days_on, at)
        if days_on > 0 and paused:
            if has_news and not (self.news_told or self.news_chances) and self.day_repeats < _MOST_REPEATS:
                return replace(self._starting_day(self.day, at), day_repeats=self.day_repeats + 1)
            return self._starting_day(self.day + 1, at)
        return replace(self, last_at=at.isoformat())

    def on_reply(self, *, asked: bool, notice_at: datetime | None) -> "Relationship":
        return replace(
            self,
            replies_since_question=0 if asked else self.replies_since_question + 1,
            notice_at=notice_at.isoformat() if notice_at else self.notice_at,
        )

    def with_news(self, *, told: bool | None, was_offered: bool, has_cue: bool) -> "Relationship":
        """With no word from the model, a cue is only a guess, and the model is left to look for itself."""
        if told is not None:
            return replace(self, news_told=self.news_told or told)
        return replace(self, news_chances=_CHANCES_TO_TELL if has_cue else self.news_chances + was_offered)

    def change_to(self, after: "Relationship", last_here: str | None) -> dict[str, Any]:
        """What an exchange keeps for `without` and `last_here_before`.

        Every exchange pays for its bytes, so the fields go by position, and no value is kept twice.
        """
        before = list(astuple(self))
        changed = {str(index): value for index, value in enumerate(astuple(after)) if value != before[index]}
        return {"before": before, "set": changed} | ({} if last_here == self.last_at else {"here": last_here})

    @classmethod
    def last_here_before(cls, change: Mapping[str, Any]) -> str | None:
        """When the person had last written in that exchange's place."""
        last_here: str | None = change.get("here", cls(*change["before"]).last_at)
        return last_here

    def without(self, change: Mapping[str, Any]) -> "Relationship":
        """With one turn's change taken back. What later turns did, in any place, stays."""
        if "before" not in change:
            return self
        before = Relationship(*change["before"])
        after = Relationship(*(change["set"].get(str(index), value) for index, value in enumerate(change["before"])))
        if self == after:
            return before
        restored, later_replies = self, self.replies_since_question - after.replies_since_question
        if later_replies > 0:
            restored = replace(restored, replies_since_question=before.replies_since_question + later_replies)
        told_news = after.news != "untold" and (before.news == "untold" or before.day_date != after.day_date)
        if told_news and self.day_date == after.day_date:
            restored = replace(restored, news_chances=0, news_told=False)
        return replace(restored, notice_at=before.notice_at) if self.notice_at == after.notice_at else restored

    def is_later_than(self, at: datetime) -> bool:
        return bool(self.day and self.last_at and datetime.fromisoformat(self.last_at) > at)

    def restarted(self) -> "Relationship":
        return replace(self, day=0, day_date=None, news_chances=0, news_told=False, day_repeats=0)

    def _starting_day(self, day: int, at: datetime) -> "Relationship":
        return replace(self.restarted(), day=day, day_date=at.date().isoformat(), last_at=at.isoformat())
