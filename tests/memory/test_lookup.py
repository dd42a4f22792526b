"""The lookup index finds all that reading everything would, reads little, and keeps nothing that was erased."""

from dataclasses import replace
from random import Random

import pytest

from dinah.core.clock import Deadline
from dinah.core.store import Put
from dinah.core.turns import Scope
from dinah.memory import lookup
from dinah.memory.audience import Audience
from dinah.memory.followers import Followers
from dinah.memory.history import recall_mark, source_mark
from dinah.memory.indexed_history import IndexedHistory
from dinah.memory.listings import TAGS, WORDS, Contents, Entry, hashed, listing_of, revised
from dinah.memory.lookups import Lookups
from dinah.memory.matching import SearchPhrase
from dinah.memory.repetitions import Repetitions, redaction_of
from tests.memory.long_past import exchange, store_past

CHANNEL = Audience("agatha", Scope.of("s/c", ""))
TEXTS = [
    "Daniela's here",
    "daniel",
    "xXDaniela99",
    "Ali!",
    "reality",
    "Alice",
    "C++ and C#",
    "don't",
    "o'Brien",
    "🦄",
    "New  **York**",
    "york is new",
    "Straße",
    "555-123-4567",
    "(555) 123 4567",
    "５５５１２３４",
    "서울에 살아요",
    "İstanbul'da",
    "私は札幌が好きです",
    "ฉันอยู่เชียงใหม่",
    "می\u200cروم به تهران",
    "وبالقاهرة",
    "Spaceruję z Burkiem",
    "a_b",
    "पुणे में",
]
TYPED = [
    "Daniela",
    "daniela's",
    "ali",
    "c++",
    "don",
    "O’Brien",
    "🦄",
    "new york",
    "5551234567",
    "555-123",
    "5551234",
    "4567",
    "서울",
    "istanbul",
    "札幌",
    "幌",
    "札幌 が",
    "เชียงใหม่",
    "تهران",
    "القاهرة",
    "Burek",
    "strasse",
    "a",
    "b",
    "पुणे",
]


@pytest.mark.parametrize("typed", TYPED)
def test_no_exact_or_near_match_is_ruled_out(typed):
    phrase = SearchPhrase(typed)
    matches = {text for text in TEXTS if phrase.is_in(text) or phrase.near_in(text)}
    passed = {text for text in TEXTS if Contents.of(text).has_phrase(phrase)}
    assert matches <= passed
    assert len(passed) <= len(matches) + 3
    assert matches or typed == "don"


@pytest.fixture
def every_level(monkeypatch):
    monkeypatch.setattr(lookup, "_CHILDREN", 2)


@pytest.mark.parametrize("most_bytes", [300_000, 2000], ids=["whole", "with listings that are too long"])
@pytest.mark.usefixtures("every_level")
def test_it_follows_every_change_and_keeps_no_erased_word(store, clock, monkeypatch, most_bytes):
    monkeypatch.setattr(lookup, "_MOST_BYTES", most_bytes)
    chance, never = Random(0), Deadline.never(clock)
    kept = {n: exchange(n, clock, f"own{n}x shared{n % 300}x") for n in range(1300)}
    store_past(store, clock, CHANNEL, kept.values())

    for step in range(40):
        history, old = IndexedHistory(store, clock, CHANNEL), kept[chance.choice(list(kept))]
        if step % 3 == 0:
            kept[old.number] = replace(old, text=f"new{step}x", own_words=f"new{step}x")
            history.rewrite(old, kept[old.number], clock.now())
        else:
            gone = [kept.pop(n) for n in range(old.number, old.number + (step == 20) * 150 + 1) if n in kept]
            history.delete(gone, clock.now())
        for word in (*old.text.split(), f"new{step}x"):
            found = history.lookup.find(lambda each, word=word: each.has_any([{word}]), 0, never)
            assert [it.number for it in found if word in it.text] == [n for n, it in kept.items() if word in it.text]

    listed = {word for each in store.scan("lookup") if "#words#" in each.key for word in each.data["listing"].split()}
    assert {each for each in listed if each.endswith("x")} <= {w for each in kept.values() for w in each.text.split()}
    assert len(listed) > 1000


def test_what_is_not_listed_is_still_found(store, clock):
    past = [exchange(n, clock, "ordinary") for n in range(700)]
    past[5] = replace(exchange(5, clock, "passing"), fleeting=True, stored_at=int(clock.now().timestamp()))
    past[70] = exchange(70, clock, "unreadable")
    store_past(store, clock, CHANNEL, past)
    for node in store.scan("lookup"):
        assert "passing" not in str(node)
        if "unreadable" in str(node):
            store.write(Put(replace(node, data={"damaged": True})))

    index = IndexedHistory(store, clock, CHANNEL).lookup
    found = [*index.find(lambda each: each.has_any([{"passing"}, {"unreadable"}]), 0, Deadline.never(clock))]

    assert {5, 70} <= {each.number for each in found}
    assert len(found) < 300


def tangled_past(chance, clock):
    """Rare names that are said, repeated and quoted, with each way in which a prompt can have had them."""
    names, past = ["Aveiro", "Zanzibar", "Quetzal", "Bogumil", "Oaxaca", "Tromso"], []
    for number in range(1500):
        is_telling, name = number in (70, 200) or chance.random() < 0.004, chance.choice(names)
        each = exchange(
            number, clock, f"I went to see {name} again" if is_telling else "I am here", chance.choice("ab")
        )
        told = [it for it in past if it.reply != each.reply or it.own_words != "I am here"]
        if told and chance.random() < 0.025:
            source = chance.choice(told)
            named = [it for it in names if it in f"{source.text} {source.reply}"] or [name]
            each = replace(each, reply=[f"So, {named[0]} it is, number {number}."])
            quoted = chance.choice([source.own_words, source.reply[0][4:], f"@Agatha {source.own_words}"])
            ways = [
                {"recalled": [recall_mark(chance.choice(source.lines(CHANNEL.scope)))]},
                {"recalled": [source_mark(CHANNEL.scope.key, source.number)]},
                {"from_notes": [named[0].lower()]},
                {"window_from": chance.choice([None, source.number])},
                {"text": f'(Replying to: "{quoted}")\n{each.text}', "reply": ["Yes."]},
                {"unprompted": True, "text": f'Ask about "{named[0]}"'},
                {},
            ]
            each = replace(each, **chance.choice(ways))
        past.append(each)
    return past


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_repetitions_are_those_that_reading_everything_finds(chat, monkeypatch, seed):
    store, clock, archive = chat.engine.store, chat.engine.clock, chat.engine.memory.archive
    past = tangled_past(Random(seed), clock)
    store_past(store, clock, CHANNEL, past)
    asked = [redaction_of(CHANNEL, past[number], None, archive.words) for number in (70, 200)]

    def found():
        return Repetitions(Lookups(store, archive, clock), asked, (), Deadline.never(clock)).find()

    through_the_index = found()
    monkeypatch.setattr(lookup.Lookup, "prepare", lambda _, start, __: start)
    monkeypatch.setattr(Contents, "has_any", lambda *_: True)
    monkeypatch.setattr(Followers, "was_said", lambda *_: False)
    assert through_the_index == found()
    assert len(through_the_index) > 4


def test_a_word_said_anew_in_a_block_that_is_passed_over_ends_the_following(chat):
    store, clock, archive = chat.engine.store, chat.engine.clock, chat.engine.memory.archive
    past = [exchange(n, clock, "I am here") for n in range(900)]
    past[1] = exchange(1, clock, "I went to Aveiro")
    past[2] = replace(past[2], reply=["So, Aveiro."])
    past[400] = exchange(400, clock, "I like Aveiro too")
    for number in (200, 600):
        mark = recall_mark(past[2].lines(CHANNEL.scope)[1])
        past[number] = replace(past[number], reply=["Aveiro, yes."], recalled=[mark])
    store_past(store, clock, CHANNEL, past)
    asked = [redaction_of(CHANNEL, past[1], None, archive.words)]

    found = Repetitions(Lookups(store, archive, clock), asked, (), Deadline.never(clock)).find()

    assert [each.before.number for each in found] == [1, 2, 200]


@pytest.mark.parametrize("count", [0, 1, 256, 257, 1000])
def test_each_tag_of_a_listing_is_found_and_no_other(count):
    listing = listing_of(TAGS, [Entry(0, tags=map(str, range(count)))])
    found = [each for each in range(1200) if Contents(lambda _field: listing).has_tag(hashed([str(each)]))]
    assert found == [*range(count)]


@pytest.mark.parametrize("word", ["a", "ab", "abc", "b", "żb"])
def test_a_lost_word_leaves_its_parent_unless_a_sibling_has_it(word):
    parent, sibling = " a ab abc b żb ", " aa ab ż "
    after, lost = revised(WORDS, parent, [word], "", lambda: [sibling])
    assert (after, lost) == ((parent, []) if word == "ab" else (parent.replace(f" {word} ", " "), [word]))
