"""What the store holds, for these tests' assertions."""

from dinah.core.turns import DM, Scope
from dinah.memory import keys
from dinah.memory.history import History
from tests.fakes.discord import CHANNEL, OWNER, SERVER

HERE = f"{SERVER}/{CHANNEL}"


def history(engine, place=HERE, user=OWNER, persona="agatha"):
    return [(each.text, each.reply) for each in History(engine.store, persona, Scope.of(place, user)).everything()]


def dm_history(engine, user=OWNER):
    return history(engine, DM, user)


def counters(engine, user=OWNER):
    return keys.relationship(user, "agatha").read(engine.store).data


def is_kept(engine, words):
    return any(words in str(each.data) for each in engine.store.scan())


def screen(discord, channel=CHANNEL):
    return [each.text.partition("\n-# ")[0] for each in discord.seen_in(channel)]
