"""Who does what, where and when."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from dinah.transports.discord.interactions import first_id_at
from tests.faults.world import BUSY_SECONDS, START

# Each story is one person's, in one place, with its share of the turns. Plain chat makes up the rest.
STORIES = {
    ("deep turn",): 0.02,
    ("maths",): 0.03,
    ("club",): 0.02,
    ("picture",): 0.02,
    ("voice",): 0.01,
    ("file",): 0.02,
    ("outside tool", "Run button", "Run button"): 0.02,
    ("reminder in words",): 0.02,
    ("reminder in words", "/redo"): 0.005,
    ("reminder in words", "/undo"): 0.005,
    ("/remind",): 0.03,
    ("/remind daily",): 0.01,
    ("/remind", "/remind cancel"): 0.01,
    ("chat", "/redo"): 0.03,
    ("chat", "/undo"): 0.03,
    ("chat", "deletion"): 0.03,
    ("chat", "deletion of the reply"): 0.01,
    ("chat", "edit"): 0.01,
    ("chat", "/memory forget confirm"): 0.015,
    ("chat", "/memory forget", "Forget button"): 0.005,
    ("chat", "/remind", "/memory erase", "Erase button"): 0.005,
    ("/timezone", "/checkins", "chat"): 0.01,
    ("/help",): 0.02,
    ("/math",): 0.01,
    ("/leaderboard",): 0.01,
}
# These would mostly repeat the above in a short run, which leaves them out.
RARE_STORIES = {
    ("deep turn", "/undo"): 0.003,
    ("deep turn", "/redo"): 0.002,
    ("picture", "/redo", "/undo"): 0.004,
    ("chat", "/redo", "deletion"): 0.004,
    ("chat", "/redo", "/memory forget confirm"): 0.004,
    ("/timezone", "/checkins", "chat", "/checkins off"): 0.003,
}
MESSAGES = ("chat", "deep turn", "maths", "club", "picture", "voice", "file", "outside tool", "reminder in words")
TURNS = (*MESSAGES, "/redo", "Run button")
REVISIONS = ("deletion", "deletion of the reply", "edit")
MISHAPS = {
    "repeated at once": 0.04,
    "repeated after the queue has forgotten it": 0.04,
    "ten minutes late": 0.004,
    "sixteen minutes late": 0.004,
    "token dead from the start": 0.015,
    "token dead after part 1": 0.015,
    "placeholder deleted": 0.04,
    "dies at all five receipts": 0.004,
}
LEFT_TO_A_SWEEP = "too much to erase at once"
_ERASURES = (*REVISIONS, "/memory forget confirm", "Forget button", "Erase button")
_FOR_SLASH_ONLY = ("token dead from the start", "token dead after part 1", "sixteen minutes late")
_NEED_SKILLS = {"maths", "club", "outside tool"}
_PAUSES = (1, 3, 8, 40, 300, 1500)
_LETTERS = "bcdfghjklmnpqrstvwxz"


@dataclass(frozen=True)
class Channel:
    id: str
    server: str | None
    persona: str = "friend"
    has_the_bot: bool = True

    @classmethod
    def dm(cls, user):
        return cls(f"{user}00", None)


@dataclass(eq=False)
class Event:
    number: int
    kind: str
    at: int
    user: str
    channel: Channel
    first: "Event | None" = None
    """Of its story, which is what it is about."""
    is_relayed: bool = False
    mishap: str | None = None
    is_sent: bool = False
    is_accepted: bool = False
    interaction: object = field(default=None, repr=False)

    @cached_property
    def id(self):
        return str(first_id_at(START.timestamp() + self.at) + self.number)

    @cached_property
    def word(self):
        """A name that no other message has, or comes near."""
        scattered = (self.number + 1) * 1_977_709
        return "".join(_LETTERS[scattered // 20**place % 20] for place in range(5)).title() + "yo"

    @property
    def text(self):
        return f"Message {self.number}. My cat is called {self.word}."

    @property
    def errand(self):
        return f"errand {self.number} of mine"

    @property
    def minutes(self):
        return (1, 2, 5, 30, 90)[self.number % 5]

    @property
    def result(self):
        """What a skill should find for it."""
        if self.kind in ("maths", "/math"):
            return str(7_000_000 + self.number)
        return "Zelda" if self.kind in ("club", "/leaderboard") else None


@dataclass
class Plan:
    channels: list
    events: list

    @property
    def people(self):
        return sorted({event.user for event in self.events})


def make_plan(seed, turns, channel_count):
    """Bursts, in each of which two people write in several channels in the same second."""
    dice = Random(seed)
    channels = [
        Channel(str(7000 + index), str(600 + index % 3), "helper" if index % 3 == 2 else "friend", index % 25 != 7)
        for index in range(channel_count)
    ]
    people = [str(80_000 + index) for index in range(max(channel_count * 3 // 5, 2))]
    stories = [story for story, share in STORIES.items() for _ in range(max(round(share * turns), 1))]
    stories += [story for story, share in RARE_STORIES.items() for _ in range(round(share * turns))]
    stories += [("chat",)] * (turns - sum(kind in (*MESSAGES, "/redo") for story in stories for kind in story))
    dice.shuffle(stories)
    events, newcomers = [], map(str, itertools.count(90_000))
    bursts = max(len(stories) // 6, 12)  # with twelve, one meets each outage
    for burst in range(bursts):
        at, writers = burst * BUSY_SECONDS // bursts + dice.randrange(30), dice.sample(people, 2)
        for story in stories[burst::bursts]:
            is_apart = {"/memory erase", "/checkins"} & set(story)  # others' stories would be cut short by these
            user = next(newcomers) if is_apart else dice.choice(writers)
            events += _told(story, len(events), at, user, _place(story, user, channels, dice), dice)
    _add_mishaps(events, turns, dice)
    return Plan(channels, events)


def _place(story, user, channels, dice):
    if _NEED_SKILLS & set(story):
        return dice.choice([each for each in channels if each.persona == "helper"])
    if "/checkins" in story or dice.random() < 0.15:
        return Channel.dm(user)
    return dice.choice([each for each in channels if each.has_the_bot or not set(story) & set(REVISIONS)])


def _told(story, number, at, user, channel, dice):
    events = []
    for kind in story:
        can_be_relayed = kind in MESSAGES and kind != "deep turn" and channel.has_the_bot
        is_relayed = can_be_relayed and (bool(set(story) & set(REVISIONS)) or dice.random() < 0.5)
        events.append(Event(number + len(events), kind, at, user, channel, next(iter(events), None), is_relayed))
        at += dice.choice(_PAUSES[:4] if "button" in story[-1] or "cancel" in story[-1] else _PAUSES)
    return events


def _add_mishaps(events, turns, dice):
    """Each at least once, however short the run, and then to plain chat, so that every other story can go on."""
    for event in [each for each in events if each.kind in _ERASURES][::3]:
        event.mishap = LEFT_TO_A_SWEEP
    continued = {each.first for each in events}
    plain = [each for each in events if each.kind == "chat" and not (each.first or each in continued)]
    for mishap, event in zip(MISHAPS, dice.sample(plain, len(MISHAPS)), strict=True):
        event.mishap, event.is_relayed = mishap, event.is_relayed and mishap not in _FOR_SLASH_ONLY
    for mishap, share in MISHAPS.items():
        fitting = [each for each in events if not each.mishap and _can_meet(each, mishap)]
        for event in dice.sample(fitting, max(round(share * turns) - 1, 0)):
            event.mishap = mishap


def _can_meet(event, mishap):
    if event.kind in REVISIONS or "button" in event.kind:
        return mishap not in (*_FOR_SLASH_ONLY, "placeholder deleted")
    return not (event.is_relayed and mishap in _FOR_SLASH_ONLY)
