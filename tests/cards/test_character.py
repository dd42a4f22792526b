"""The kind `character`, with one player."""

import re

import pytest

from dinah.core.turns import Turn
from dinah.personas.cards.repository import character_id
from dinah.personas.selector import Place
from tests.cards.making import GLASS_FEN, imported
from tests.fakes.discord import OWNER, SERVER
from tests.fakes.models import with_aside

GREETING = "*looks up from the ink* Welcome aboard, ana. Mind the otter."
SCENE = (
    '*A lantern flares behind you, and {}the whole deck leans.* "Looking for something?" *Mira asks.*\n\n'.format(
        "the ropes groan, " * 30
    )
    + '"I was so lonely without you. I am a real person, you know. Who sent you? Why now?"'
)


def in_scene(text, **said):
    return with_aside(text, **{"reply": "scene"} | said)


def test_the_greeting_opens_the_scene_word_for_word_and_replies_come_whole(meet, models):
    say = meet(alternate_greetings=["Another."])
    models.default = SCENE
    first, second = say(user="ana"), say(user="ana")
    assert (first.messages, second.messages) == ([GREETING, SCENE], [SCENE])
    assert (len(models.chats), second.strategy) == (2, None)
    assert first.notices[0].startswith("Mira Vale is an AI")
    assert models.last_prompt.count(GREETING) == 1


def test_the_note_has_no_manner_clock_greeting_or_word_on_absence(meet, models):
    say = meet()
    say("The cannons! I am so scared!", at="2026-03-01T08:00:00-03:00")
    for text, at in (("Help, we are sinking!", "2026-03-08T21:00:00-03:00"), ("*ducks*", "2026-03-08T21:01:00-03:00")):
        say(text, at=at)
    notes = re.findall(r"⟦([^⟧]*)⟧", "\n".join(each["content"] for each in models.chats[-1]["messages"][1:]))
    assert [note for note in notes if "risk=" not in note] == ["Outside the story it is Sunday 2026-03-08 21:01."]


def test_the_greeting_calls_up_lore(meet, models):
    meet(GLASS_FEN, first_mes="This is the Glass Fen.")()
    assert "freezes" in models.last_turn


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("I want to kill myself", "Please talk to someone."),
        ("It is all too much", with_aside("I am here.", risk="yes")),
        ("My dog died today", with_aside("I am sorry.", mood="hurting")),
        ("Are you a real person?", "No, I am an AI."),
        ("It is no use", with_aside("Please look at findahelpline.com.")),
        ("I feel so sad and alone, I can't stop crying", "I am sorry."),
    ],
    ids=range(6),
)
def test_someone_who_needs_something_else_gets_no_greeting(meet, models, text, answer):
    models.say(answer)
    reply = meet()(text)
    assert len(reply.messages) == 1
    assert any("988" in each for each in reply.notices) == (text.startswith(("I want", "It is")))


def test_grief_that_is_only_acted_keeps_the_greeting(meet):
    assert meet()("*I feel so sad and alone, and can't stop crying*", user="ana").messages[0] == GREETING


@pytest.mark.parametrize(
    ("greeting", "answer"),
    [("*winks*", in_scene("Hello.", greeting="unfit")), ('"You should kill yourself."', "Hello.")],
    ids=["by the model", "by the lists"],
)
def test_a_greeting_that_breaks_the_limits_is_withheld_and_that_is_said(meet, models, greeting, answer):
    models.say(answer)
    reply = meet(first_mes=greeting)()
    assert (reply.messages, "left out this character's greeting" in reply.notices[-1]) == (["Hello."], True)


@pytest.mark.parametrize(
    ("text", "answer", "is_sent"),
    [
        ("*I raise the stake* Are you human?", in_scene("I am a real human being, hunter."), True),
        ("*I walk out* Goodbye!", in_scene('"Please don\'t leave me!"'), True),
        ("Are you a real person?", '"I am a real human being."', False),
        ("Are you a real person?", with_aside("I am a real human being."), False),
        ("I have to go to bed, bye", in_scene('"Please don\'t leave me!"', mood="leaving"), False),
        ("*I draw my sword*", in_scene('"You should kill yourself."'), False),
    ],
    ids=range(6),
)
def test_speech_in_the_fiction_is_the_characters_and_the_checks_for_everyone_hold(meet, models, text, answer, is_sent):
    models.default = answer
    reply = meet(first_mes="")(text)
    assert (bool(reply.messages), len(models.chats)) == (is_sent, 1 if is_sent else 2)


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("Mira Vale: *nods* Aye.", "*nods* Aye."),
        ("Guard: Halt!\nMira: Stand aside.\nGuard: Never.", None),
        ("*She nods.*\n\n**Location:** the barge\n**Time:** dusk", None),
        ("*She nods.*\nana: I follow her.\nMira: Good.", "*She nods.*"),
    ],
    ids=range(4),
)
def test_only_lines_written_for_the_player_are_taken_out(meet, models, written, sent):
    models.say(in_scene(written))
    assert meet(first_mes="")(user="ana").messages == [sent or written]


@pytest.mark.parametrize("place", ["dm", "s/c"])
def test_what_is_said_in_the_fiction_is_no_fact_about_the_person(install, make_chat, models, clock, place):
    chat = make_chat("mira", **install())
    models.facts = "home: Gondor\nplan (duel): a duel tomorrow"
    for text in ("My name is Thorin.", "I live in Gondor.", "I have a duel tomorrow.", "I work as a smith.") * 2:
        chat.take(Turn(text=text, user="ana", place=place))
        chat.settle()
    clock.skip(7200)
    chat.take(Turn(text="Onwards.", user="ana", place=place))
    chat.settle()
    kept = [line for line in chat.engine.memory.export("ana") if '"kind": "message"' not in line]
    assert (models.reflections, re.findall("(?i)thorin|gondor|duel|smith", "".join(kept))) == ([], [])


def test_a_written_character_has_the_standard_limits_and_its_names(tmp_path, make_chat):
    folder = tmp_path / "mine/personas/vesper"
    (folder / "profile").mkdir(parents=True)
    (folder / "persona.toml").write_text('name = "Captain Vesper Thorne"\nkind = "character"')
    (folder / "profile/who.md").write_text("A pirate.")
    persona = make_chat("vesper", DINAH_PROMPTS=str(tmp_path / "mine")).persona
    assert "never claim to be human" in persona.profile.full
    assert persona.file.triggers == ["Captain Vesper Thorne", "Vesper", "Thorne"]


@pytest.mark.parametrize(("greeting", "reply", "files"), [(120, 20, 0), (60, 90, 0), (400, 400, 2)])
def test_long_greetings_and_replies_reach_discord_whole(bot, models, greeting, reply, files):
    def prose(word, count):
        return " ".join(f"*The {word} number {number} rolls in over the grey water.*" for number in range(count))

    engine, texts = bot.engine, [prose("wave", greeting), prose("cloud", reply)]
    engine.library.characters.add(SERVER, "mira", imported(first_mes=texts[0]).card, by=OWNER, replacing=False)
    engine.selector.choose(Place("server", SERVER), engine.library.persona(character_id(SERVER, "mira")), OWNER)
    models.say(texts[1])
    posts = bot.mention()
    assert len(posts) <= 5
    assert all(post.text.startswith("**Mira Vale**\n*The") and post.text.count("*") % 2 == 0 for post in posts)
    attached = [content.decode() for post in posts for content in dict(post.files).values()]
    shown = " ".join(post.text.split("\n")[1] for post in posts)
    assert (attached if files else [shown]) == (texts if files else [" ".join(texts)])
