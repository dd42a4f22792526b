"""Records declare themselves. tests/support/records.py checks after every test that each stored one has a kind."""

import json
from dataclasses import replace

import pytest

from dinah.core.record_kinds import OWN_PARTITION, Owner, RecordKind, own_partition
from dinah.core.records import Document
from dinah.core.store import DEPLOYMENT, Put
from tests.fakes.discord import OWNER
from tests.support.records import check_records

DAY = 24 * 3600
MANAGE_SERVER = 32
STRAY = Document(own_partition(OWNER), "stray", f"dm:{OWNER}", OWNER)


def test_whatever_still_names_a_person_after_erasing_says_why(tea, make_bot, discord, models):
    bot = make_bot(DINAH_PERSON_BUDGET="1000")
    models.facts = "pet (Biscuit): a greyhound"
    for server in (None, "290926798626357999"):
        bot.chat("My greyhound Biscuit is asleep", server=server)
    bot.mention("Biscuit is awake")
    for name, options in {
        "timezone": {"zone": "UTC"},
        "style": {"manner": "playful"},
        "checkins": {"on": True},
        "sharing": {"on": True},
        "persona set": {"name": "alisa", "where": "channel"},
        "access allow": {"user": "77"},
        "culture add": {"name": "Brief", "content": "Be brief."},
        "club set": {"group": "club"},
        "campus set": {"campus": "chapeco"},
        "memory forget": {"what": "Biscuit"},
        "tea": {"kind": "oolong", "seconds": 90 * DAY},
    }.items():
        bot.run(name, permissions=MANAGE_SERVER, options=options)
    bot.run("persona set", options={"name": "scholar", "where": "dm"})

    bot.engine.memory.forgetter.forget_everything(OWNER)

    left = [(each, bot.engine.kinds.kind_of(each)) for each in bot.engine.store.scan() if OWNER in str(each)]
    assert len(left) > 10
    assert [(each.partition, each.key) for each, kind in left if not kind.outlives_erasing] == []
    assert "Biscuit" not in str(list(bot.engine.store.scan()))


def test_a_record_with_no_kind_fails_the_test_that_stored_it(bot):
    STRAY.merge(bot.engine.store, note="x")
    with pytest.raises(AssertionError, match="RecordKind"):
        check_records(bot.engine)
    STRAY.delete(bot.engine.store)


def test_an_undeclared_record_of_theirs_is_exported_and_erased_even_if_it_expires(bot, clock):
    memory, store = bot.engine.memory, bot.engine.store
    store.write(Put(replace(STRAY.empty, data={"note": "kiln"}, expires_at=int(clock.now().timestamp()) + DAY)))
    bot.chat("The cello is new")

    memory.forgetter.forget(OWNER, "cello")
    assert {"kind": "record", "name": "stray", "data": {"note": "kiln"}} in map(json.loads, memory.export(OWNER))

    memory.forgetter.forget_everything(OWNER)
    assert STRAY.read(store).data == {}


def test_retention_takes_an_undeclared_record_and_leaves_a_choice(make_bot, clock):
    bot = make_bot(DINAH_RETENTION_DAYS="30")
    bot.chat(server=None)
    bot.run("timezone", zone="Europe/Warsaw")
    STRAY.merge(bot.engine.store, note="kiln")
    for days, left in ((0, {"note": "kiln"}), (29, {"note": "kiln"}), (2, {})):
        clock.skip(days * DAY)
        bot.hourly()
        assert STRAY.read(bot.engine.store).data == left
    assert "Europe/Warsaw" in bot.run("timezone").texts[0]


@pytest.mark.parametrize(
    ("partition", "key"), [("notes", "{day}#{user}"), ("notes#{server}", "{user}"), ("notes", "all")]
)
def test_a_personal_record_that_erasing_could_not_find_is_refused(partition, key):
    with pytest.raises(ValueError, match="found from"):
        RecordKind(Owner.PERSON, partition, key)


def test_one_persons_records_are_not_anothers_whose_id_starts_the_same(store):
    for kind in (RecordKind(Owner.PERSON, "notes", "{user}"), RecordKind(Owner.PERSON, "lists", "{user}#{name}")):
        for user in ("1", "12", "1#2"):
            kind.document(user=user, name="a").merge(store, of=user)
        assert [each.data for each in kind.records(store, user="1")] == [{"of": "1"}]


def test_a_document_gets_its_scope_and_author_from_its_kind():
    own = RecordKind(Owner.PERSON, OWN_PARTITION, "pet").document(user="7")
    shared = RecordKind(Owner.SERVER, "server#{server}", "pet").document(server="9")
    assert own == Document("person#7", "pet", "dm:7", "7")
    assert shared == Document("server#9", "pet", "server:9", DEPLOYMENT)
