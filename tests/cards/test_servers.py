import pytest

from dinah.core.errors import Refused
from dinah.personas.cards.repository import MAX_CHARACTERS, CharacterRepository
from tests.cards.making import WORDS, as_json, card, imported, picture, png, text_chunk
from tests.fakes.discord import SERVER, STRANGER

ADMIN = {"permissions": 32}
MIRA = png(text_chunk(b"chara", card()))


def run(bot, action, name=None, **details):
    return bot.run(f"persona {action}", options={"name": name} if name else {}, **details).texts[0]


def adopt(bot):
    assert "/persona set name:mira-vale" in run(bot, "import", file=MIRA, **ADMIN)
    assert "Mira Vale now answers" in run(bot, "set", "Mira Vale", **ADMIN)


@pytest.mark.parametrize("settings", [{}, {"DINAH_PERSONAS": "agatha"}])
def test_an_admin_imports_a_card_and_it_answers(make_bot, models, settings):
    bot = make_bot(**settings)
    adopt(bot)
    assert "Mira Vale is an AI" in bot.mention(name="⟦Ana⟧")[0].text
    assert "[Ana] has come aboard" in models.chats[-1]["messages"][0]["content"]
    assert "Imported by this server: mira-vale" in run(bot, "list")
    assert bot.engine.selector.choices("server")[SERVER].file.triggers == ["Mira Vale"]


def test_only_a_servers_admins_import_and_remove(bot, discord):
    assert "Manage Server" in run(bot, "import", file=MIRA)
    assert "inside a server" in run(bot, "import", file=MIRA, server=None)
    assert run(bot, "import", file=MIRA, by=STRANGER, **ADMIN) == bot.engine.messages.text("access.refusal")
    assert not discord.calls("GET", "/attachments/")
    adopt(bot)
    assert "Manage Server" in run(bot, "remove", "mira-vale")


@pytest.mark.slow
def test_no_other_server_and_no_dm_gets_it(bot, models):
    adopt(bot)
    elsewhere = {"server": "5", **ADMIN}
    assert "mira" not in run(bot, "list", **elsewhere)
    for name in ("mira-vale", f"{SERVER}/mira-vale"):
        assert "no such persona" in run(bot, "set", name, **elsewhere)
        assert "no such persona" in run(bot, "set", name, server=None)
        assert "no character of that name" in run(bot, "remove", name, **elsewhere)
    assert "can't be taken into DMs" in run(bot, "set", "mira-vale", where="dm")
    run(bot, "import", file=as_json(card(description="A namesake.")), **elsewhere)
    bot.mention()
    assert "mapmaker" in models.last_prompt


def test_a_warm_process_notices_a_replacement_and_a_removal(make_bot, models):
    warm, other = make_bot(), make_bot()
    adopt(other)
    warm.mention("My boat is red.")
    newer = as_json(card(description="A retired pirate."))
    assert "replace:True" in run(other, "import", file=newer, **ADMIN)
    assert "Imported" in run(other, "import", file=MIRA, **ADMIN)  # as a retry would
    run(other, "import", file=newer, replace=True, **ADMIN)
    warm.mention()
    assert "A retired pirate." in models.last_prompt
    assert "My boat is red." in models.last_prompt

    warm.hear()
    other.engine.library.characters.remove(SERVER, "mira-vale", by="1")
    warm.settle()
    assert "removed" in warm.discord.messages[-1].text
    assert "Agatha answers here" in run(warm, "list")


def test_a_removed_character_leaves_no_record_and_no_choice(bot):
    adopt(bot)
    assert "Removed" in run(bot, "remove", "mira vale", **ADMIN)
    assert [record.data for record in bot.engine.store.query(f"characters#{SERVER}")] == [{}]
    run(bot, "import", file=MIRA, **ADMIN)
    assert "Agatha answers here" in run(bot, "list")


@pytest.mark.parametrize(
    ("file", "name", "answer"),
    [
        (picture(), None, "no character card"),
        (as_json(card(name="Agatha")), None, "bot's own personas"),
        (as_json(card(name="Agatha")), "Other Agatha", "name:other-agatha"),
        (MIRA, "Default", "can't be used"),
        (as_json(card(first_mes='"é' * 74_000)), None, "Imported"),
    ],
    ids=range(5),
)
def test_what_an_import_answers(bot, file, name, answer):
    assert answer in run(bot, "import", name, file=file, **ADMIN)


def test_the_cap_holds_when_two_imports_race(store):
    mira, repository = imported().card, CharacterRepository(store, WORDS)
    for number in range(MAX_CHARACTERS - 1):
        repository.add("1", str(number), mira, by="ana", replacing=False)

    class Overtaken:
        get = store.get

        def write(self, *changes):
            repository.add("1", "winner", mira, by="bo", replacing=False)
            store.write(*changes)

    with pytest.raises(Refused, match="shelf_full"):
        CharacterRepository(Overtaken(), WORDS).add("1", "loser", mira, by="ana", replacing=False)
    repository.add("1", "winner", imported(name="New").card, by="bo", replacing=True)
    assert (len(repository.handles("1")), repository.persona("1/winner").name) == (MAX_CHARACTERS, "New")
