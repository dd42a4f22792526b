"""When and how much a person writes, and how one message compares."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from dinah.core.folding import is_unspaced
from dinah.turn.adaptation.habits import HOURS_IN_DAY, Habits

QUICK_REPLY = timedelta(seconds=90)
QUICK_REPLIES_FOR_BANTER = 3
NEW_SITTING = timedelta(hours=3)
LONG_ABSENCE = timedelta(hours=40)
MESSAGES_TO_KNOW_LENGTH = 4
MESSAGES_TO_KNOW_HOURS = 10
TERSE_LENGTH = 15
LONG_LENGTH = 160
UNUSUAL_LENGTH_FACTOR = 3
UNUSUAL_HOUR_SHARE = 0.05
_HOURS_REMEMBERED = 120


@dataclass(frozen=True)
class Rhythm:
    new_sitting: bool
    long_absence: bool
    banter: bool
    unusual_hour: bool
    terse: bool
    lengthy: bool


def compare_rhythm(habits: Habits, text: str, at: datetime) -> Rhythm:
    gap, length, usual = _gap(habits, at), _length(text), habits.usual_length
    length_known = length > 0 and usual > 0 and habits.turns >= MESSAGES_TO_KNOW_LENGTH
    return Rhythm(
        new_sitting=gap >= NEW_SITTING,
        long_absence=gap >= max(LONG_ABSENCE, timedelta(seconds=2 * habits.usual_absence)),
        banter=_quick_replies(habits, at) >= QUICK_REPLIES_FOR_BANTER,
        unusual_hour=_is_unusual_hour(habits.hours, at),
        terse=length_known and (length * UNUSUAL_LENGTH_FACTOR <= usual or max(length, usual) <= TERSE_LENGTH),
        lengthy=length_known and length >= max(LONG_LENGTH, usual * UNUSUAL_LENGTH_FACTOR),
    )


def learn_rhythm(habits: Habits, text: str, at: datetime) -> Habits:
    gap = _gap(habits, at)
    hours = list(habits.hours)
    hours[at.astimezone(UTC).hour] += 1
    if sum(hours) > _HOURS_REMEMBERED:  # halving lets a new routine take over
        hours = [count // 2 for count in hours]
    return replace(
        habits,
        last_at=max(at, habits.last_at or at),
        hours=tuple(hours),
        usual_length=_blend(habits.usual_length, _length(text)),
        usual_absence=_blend(habits.usual_absence, int(gap.total_seconds()) if gap >= NEW_SITTING else 0),
        quick_replies=min(_quick_replies(habits, at), QUICK_REPLIES_FOR_BANTER),
    )


def _gap(habits: Habits, at: datetime) -> timedelta:
    """Negative for a message that comes out of order, which then counts as neither quick nor late."""
    return at.astimezone(UTC) - (habits.last_at or at)


def _quick_replies(habits: Habits, at: datetime) -> int:
    is_quick = habits.last_at is not None and timedelta(0) <= _gap(habits, at) <= QUICK_REPLY
    return habits.quick_replies + 1 if is_quick else 0


def _length(text: str) -> int:
    """In characters. A Japanese one says about as much as two letters."""
    return len(text.strip()) + sum(map(is_unspaced, text))


def _is_unusual_hour(hours: tuple[int, ...], at: datetime) -> bool:
    hour = at.astimezone(UTC).hour
    nearby = sum(hours[(hour + offset) % HOURS_IN_DAY] for offset in range(-2, 3))
    return sum(hours) >= MESSAGES_TO_KNOW_HOURS and nearby < UNUSUAL_HOUR_SHARE * sum(hours)


def _blend(average: int, sample: int) -> int:
    """A moving average, in which 0 means that there is no value."""
    return round(0.8 * average + 0.2 * sample) if average and sample else average or sample
