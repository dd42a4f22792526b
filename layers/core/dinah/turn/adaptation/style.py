"""Chooses her style from the signals, and keeps it from flipping."""

from dataclasses import dataclass, replace

from dinah.core.styles import STYLES
from dinah.turn.adaptation.habits import Habits
from dinah.turn.adaptation.mood import Mood
from dinah.turn.adaptation.rhythm import Rhythm

CARING, RESERVED, MYSTERIOUS, PLAYFUL, JEALOUS = STYLES

# All in turns.
SHORTEST_HOLD = 3
SHORTEST_HOLD_ACROSS_SITTINGS = 2
LONGEST_IDLE_HOLD = 8
COMFORT_AFTER_DISTRESS = 3
COMFORT_AFTER_CRISIS = 5
COOLDOWN_AFTER_TEASE = 6


@dataclass(frozen=True)
class StylePreference:
    """The person's /style choice."""

    pinned: str | None = None
    jealousy: bool = False


@dataclass(frozen=True)
class StyleChoice:
    style: str
    reason: str  # for --explain; never quotes the message
    distress: bool = False  # in this very message


@dataclass(frozen=True)
class Signals:
    mood: Mood
    rhythm: Rhythm
    recurring_topic: bool
    crisis: bool


def choose_style(habits: Habits, signals: Signals, preference: StylePreference) -> StyleChoice:
    return (
        _comfort(habits, signals)
        or _pinned(signals, preference)
        or _tease(habits, signals, preference)
        or _adapted(habits, signals)
    )


def learn_style(habits: Habits, choice: StyleChoice, *, crisis: bool) -> Habits:
    teased = choice.style == JEALOUS
    # After a tease, the style that it interrupted goes on.
    style = habits.strategy if teased else choice.style
    return replace(
        habits,
        strategy=style,
        held_for=min(habits.held_for + 1, LONGEST_IDLE_HOLD) if style == habits.strategy else 1,
        comfort_left=COMFORT_AFTER_DISTRESS if choice.distress else max(0, habits.comfort_left - 1),
        crisis_left=COMFORT_AFTER_CRISIS if crisis else max(0, habits.crisis_left - 1),
        tease_rest_left=COOLDOWN_AFTER_TEASE if teased else max(0, habits.tease_rest_left - 1),
    )


def _comfort(habits: Habits, signals: Signals) -> StyleChoice | None:
    if signals.crisis:
        return StyleChoice(CARING, "the message is about a crisis", distress=True)
    if signals.mood.distress:
        return StyleChoice(CARING, "they sound distressed", distress=True)
    if habits.comfort_left or habits.crisis_left:
        return StyleChoice(CARING, "they were distressed a few messages ago")
    return None


def _pinned(signals: Signals, preference: StylePreference) -> StyleChoice | None:
    if preference.pinned is None or preference.pinned not in STYLES:
        return None
    if preference.pinned == JEALOUS and _is_coming_or_going(signals):
        return StyleChoice(PLAYFUL, "jealousy is pinned, but never meets a goodbye or a return")
    return StyleChoice(preference.pinned, "pinned with /style")


def _tease(habits: Habits, signals: Signals, preference: StylePreference) -> StyleChoice | None:
    allowed = preference.jealousy and not habits.tease_rest_left and not _is_coming_or_going(signals)
    if allowed and signals.mood.fun_with_others:
        return StyleChoice(JEALOUS, "they had fun in other company, and have switched teasing on")
    return None


def _is_coming_or_going(signals: Signals) -> bool:
    return signals.mood.goodbye or signals.mood.back or signals.rhythm.long_absence


def _adapted(habits: Habits, signals: Signals) -> StyleChoice:
    if signals.rhythm.long_absence:
        return StyleChoice(CARING, "they are back after a long gap")
    if signals.mood.intense and not signals.mood.glad:  # it is as likely to be an accident as a triumph
        return StyleChoice(CARING, "they wrote with feeling, and only the model can tell which")
    wanted = _wanted(habits, signals)
    present = habits.strategy
    if present is None or present not in STYLES:
        return wanted[0] if wanted else StyleChoice(CARING, "nothing calls for another manner")
    if wanted and wanted[0].style == present:
        return wanted[0]
    if habits.held_for < (SHORTEST_HOLD_ACROSS_SITTINGS if signals.rhythm.new_sitting else SHORTEST_HOLD):
        return StyleChoice(present, "the manner changed only just now")
    if wanted:
        return wanted[0]
    if habits.held_for < LONGEST_IDLE_HOLD:
        return StyleChoice(present, "nothing calls for a change")
    return StyleChoice(CARING, "nothing calls for another manner")


def _wanted(habits: Habits, signals: Signals) -> list[StyleChoice]:
    """What each signal asks for, the most telling first."""
    rhythm = signals.rhythm
    calls = (
        (signals.mood.glad, PLAYFUL, "they sound glad"),
        (habits.was_playful and not rhythm.new_sitting, PLAYFUL, "the model found them playful just now"),
        (rhythm.lengthy, CARING, "they wrote much more than usual"),
        (rhythm.unusual_hour, MYSTERIOUS, "it is an unusual hour for them"),
        (signals.recurring_topic, MYSTERIOUS, "they keep coming back to a topic"),
        (rhythm.terse, RESERVED, "they are writing very little"),
        (rhythm.banter, PLAYFUL, "the gaps between messages are short"),
    )
    return [StyleChoice(style, reason) for holds, style, reason in calls if holds]
