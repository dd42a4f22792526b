import pytest

from dinah.core.errors import Refused
from dinah.personas.cards.repository import CHARACTERS, MAX_CHARACTERS, MAX_OWN_CHARACTERS, CharacterRepository
from tests.cards.making import GLASS_FEN, WORDS, as_json, card, imported, picture, png, text_chunk
from tests.cards.making import MIRA as FIELDS
from tests.fakes.discord import OWNER, SERVER, STRANGER
from tests.support.bot import incoming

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
    assert "the player has come aboard" in models.chats[-1]["messages"][0]["content"]
    assert "Welcome aboard, [Ana]." in models.last_turn
    assert "Imported by this server: mira-vale" in run(bot, "list")
    assert bot.engine.selector.casts()["server"][SERVER].triggers == ["Mira Vale", "Mira"]
    assert "Mira Vale" in run(bot, "set", "mira", **ADMIN)


def test_only_a_servers_admins_import_and_remove(bot, discord):
    assert "Manage Server" in run(bot, "import", file=MIRA)
    assert "inside a server" in run(bot, "import", file=MIRA, server=None, where="server")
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
        assert "No character of that name" in run(bot, "remove", name, **elsewhere)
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


def test_a_character_that_was_stored_without_a_kind_stays_a_companion_until_an_admin_says(bot):
    store, library = bot.engine.store, bot.engine.library
    CHARACTERS.document(server=SERVER, key="list").merge(store, mira="0")
    CHARACTERS.document(server=SERVER, key="card#mira").merge(store, digest="0", card=FIELDS)
    assert library.persona(f"{SERVER}/mira").is_companion
    assert "kind of Mira Vale is `companion`" in run(bot, "invite", "mira", **ADMIN)
    run(bot, "import", "mira", file=as_json(card(description="Newer.")), replace=True, **ADMIN)
    assert library.persona(f"{SERVER}/mira").is_companion
    assert "Manage Server" in run(bot, "kind", "mira", kind="character")
    assert "now a character" in run(bot, "kind", "mira", kind="character", **ADMIN)
    assert library.persona(f"{SERVER}/mira").is_character
    run(bot, "import", "helper", file=MIRA, kind="assistant", **ADMIN)
    assert library.persona(f"{SERVER}/helper").file.kind == "assistant"


def test_a_lorebook_is_added_to_a_servers_character_once(bot, models):
    adopt(bot)
    book = as_json({"entries": [GLASS_FEN]})
    assert "That file is a lorebook" in run(bot, "import", file=book, **ADMIN)
    for _ in range(2):
        assert "Added the lorebook to Mira Vale" in run(bot, "import", "mira vale", file=book, **ADMIN)
    bot.mention("To the Glass Fen!")
    assert models.last_turn.count("freezes") == 1


def test_a_persons_own_character_needs_the_operators_leave(make_bot, discord):
    assert "DINAH_PERSONAL_CHARACTERS" in run(make_bot(), "import", file=MIRA, server=None)
    assert not discord.calls("GET", "/attachments/")
    allowing = make_bot(DINAH_PERSONAL_CHARACTERS="true")
    run(allowing, "import", file=MIRA, where="dm")
    assert "Mira Vale now answers in your DMs" in run(allowing, "set", "mira-vale", where="dm")
    assert "Agatha answers here" in run(make_bot(), "list", server=None)


@pytest.mark.slow
def test_a_persons_own_character_is_for_their_dm_alone_and_is_erased_with_them(make_bot, models):
    bot = make_bot(DINAH_PERSONAL_CHARACTERS="true", DINAH_OWNERS=f"{OWNER},72")
    run(bot, "import", file=MIRA, server=None)
    run(bot, "set", "mira-vale", server=None)
    assert bot.mention("I like Zanzibar.", server=None)[0].text.startswith("*looks up")
    message = bot.hear("And Timbuktu.", server=None)
    bot.settle()
    bot.relay({"type": "revised", "channel": message["channel"], "user": OWNER, "deleted": [message["id"]]})
    bot.settle()
    assert "Timbuktu" not in str(list(bot.engine.store.scan()))

    assert "no such persona" in run(bot, "set", "mira-vale", **ADMIN)
    assert "no such persona" in run(bot, "set", "mira-vale", server=None, by="72")
    group = incoming(place="@me/9", channel="9")
    assert bot.engine.selector.cast_of(group).chosen.id == "agatha"
    for number in range(MAX_OWN_CHARACTERS):
        answer = run(bot, "import", f"other {number}", file=MIRA, server=None)
    assert "which is the limit" in answer

    assert "mapmaker" in "".join(bot.engine.memory.export(OWNER))
    bot.engine.memory.forgetter.forget_everything(OWNER)
    left = str(
        list(
            bot.engine.store.scan(),
        )
    ).lower()
    assert [word for word in ("mapmaker", "zanzibar", "card#") if word in left] == []


def test_an_admin_and_no_card_chooses_the_words_that_call_a_character(bot):
    greedy = as_json(card(called=["the"]))
    assert "It answers to: Mira Vale, Mira.\n" in run(bot, "import", file=greedy, **ADMIN)
    assert "two characters or more" in run(bot, "import", file=MIRA, called="M", replace=True, **ADMIN)
    run(bot, "import", file=MIRA, called="Mapmaker, Mi", replace=True, **ADMIN)
    assert bot.engine.selector.casts()["server"][SERVER].invited[f"{SERVER}/mira-vale"].triggers == ["Mapmaker", "Mi"]


def test_a_name_of_many_words_is_imported(bot):
    assert "Imported" in run(
        bot, "import", file=as_json(card(name=" ".join(f"Q{c}x" for c in "abcdefghijklmnopqrst"))), **ADMIN
    )
