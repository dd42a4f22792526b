import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.core.turns import Turn
from tests.cards.making import GLASS_FEN, as_json, card, charx, picture

PERSONAS = Path("my-prompts/personas")


def persona(*arguments, **settings):
    """The exit code, and all that was said."""
    result = CliRunner().invoke(app, ["persona", *arguments], env=settings)
    return result.exit_code, result.output + str(result.exception or "")


def import_card(raw, *arguments, **settings):
    Path("card").write_bytes(raw)
    return persona("import", "card", *arguments, **settings)


@pytest.mark.slow
def test_from_nothing_to_a_persona_that_talks(make_chat, models):
    Path(".env").write_text("DINAH_TIMEZONE=UTC", encoding="utf-16")
    assert "dinah chat --persona zoé-z" in persona("new", 'Zoé "Z"')[1]
    assert Path(".env").read_text() == "DINAH_TIMEZONE=UTC\nDINAH_PROMPTS=my-prompts\n"
    assert persona("check")[0] == 0
    make_chat("zoé-z", DINAH_PROMPTS="my-prompts").take(Turn(text="Who is Biscuit?"))
    assert 'You are Zoé "Z", the keeper' in models.last_prompt
    assert "never claim to be human" in models.last_prompt
    assert "seagull" in models.last_turn
    assert "already exists" in persona("new", "ZOÉ Z")[1]


def test_an_import_names_the_encoding_of_a_text_card_only():
    document = {"name": "Mira Vale", "description": "Mieszka w Gdańsku, uwielbia książki i często żartuje."}
    assert "read as cp1250" in import_card(json.dumps(document, ensure_ascii=False).encode("cp1250"))[1]
    assert json.loads((PERSONAS / "mira-vale/card.json").read_bytes()) == document
    code, said = import_card(charx({"card.json": as_json(document)}), "--replace")
    assert (code, "read as" in said) == (0, False)


def test_an_import_keeps_the_whole_card_and_overwrites_only_when_asked():
    document = card(GLASS_FEN, extensions={"mine": [1]})
    assert "Lorebook entries: 1" in import_card(as_json(document))[1]
    folder = PERSONAS / "mira-vale"
    assert json.loads((folder / "card.json").read_bytes()) == document
    (folder / "short.md").write_text("Edited.")
    assert "--replace" in import_card(as_json(card()))[1]
    assert import_card(as_json(card()), "--name", "second")[0] == 0
    assert import_card(picture(), "--replace")[0] == 1
    assert (folder / "short.md").read_text() == "Edited."
    assert import_card(as_json(card()), "--replace")[0] == 0
    assert not (folder / "lore").exists()
    assert sorted(path.name for path in PERSONAS.iterdir()) == ["mira-vale", "second"]


def test_nothing_is_written_outside_the_personas_folder(tmp_path):
    Path("mine").mkdir()
    raw = charx({"card.json": as_json(card(name="../../x")), "../escaped": "", "assets/../../escaped": ""})
    assert import_card(raw, DINAH_PROMPTS="mine")[0] == 0
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - {tmp_path / "card"}
    assert {path.relative_to(tmp_path).parts[:3] for path in written} == {("mine", "personas", "x")}


def test_a_refused_import_writes_nothing(tmp_path):
    assert "built-in" in import_card(as_json(card(name="Agatha")), "--replace")[1]
    assert "no character card" in import_card(picture())[1]
    assert "cannot be read" in persona("import", "missing.png")[1]
    assert [path.name for path in tmp_path.iterdir()] == ["card"]


def test_check_names_the_form_for_each_budget_and_loads_no_model(models, tmp_path):
    def form(**settings):
        return persona("check", "agatha", DINAH_MODEL_CACHE=str(tmp_path / "cache"), **settings)[1]

    assert "is 1,000 tokens" in form()
    assert "tiny form is in use" in form()
    assert "full form is in use" in form(**models.settings, DINAH_FALLBACK_MODEL="local")
    assert "short form is in use" in form(**models.settings, DINAH_CONTEXT_TOKENS="4000")
    assert (models.requests, (tmp_path / "cache").exists()) == ([], False)


@pytest.mark.parametrize(
    ("name", "text", "code", "cause"),
    [
        ("lore/a.md.txt", "Saved by Notepad.", 0, "a.md.txt is not read"),
        ("lore/a.md", "No keys.", 1, "a.md would never be used"),
        ("lore/a.md", "---\nkey: a\n---\nText", 1, "a.md, line 2: key: is not a field"),
        ("lore/a.md", "---\nkeys: a\n---\n" + "long " * 900, 0, "never shown: 1"),
        ("persona.toml", 'name = "Zoe"\nskills = ["juggling"]', 1, "juggling"),
        ("profile/more.md", "word " * 900, 1, "short.md"),
        ("greetings/2.md", "Hi, {{usr}}", 0, "as written: {{usr}}"),
    ],
    ids=range(7),
)
def test_check_points_at_mistakes(name, text, code, cause):
    persona("new", "Zoe")
    (PERSONAS / "zoe" / name).write_text(text)
    found, said = persona("check", "zoe")
    assert (found, cause in said) == (code, True), said


def test_a_card_is_a_character_unless_another_kind_is_chosen():
    assert "It answers to: Mira Vale, Mira." in import_card(as_json(card()))[1]
    import_card(as_json(card(name="")), "--name", "Zed", "--kind", "companion")
    assert 'kind = "character"' in (PERSONAS / "mira-vale/persona.toml").read_text()
    assert (PERSONAS / "zed/persona.toml").read_text().startswith('name = "Zed"\nkind = "companion"')


@pytest.mark.parametrize("name", ["Mira Vale", "agatha"])
def test_a_lorebook_is_added_to_a_persona_and_leaves_the_rest_alone(make_chat, models, name):
    def book(*texts):
        return as_json({"entries": {str(n): {"key": ["eel"], "content": text} for n, text in enumerate(texts)}})

    import_card(as_json(card(GLASS_FEN)))
    assert "Say whose it is" in import_card(book("Eels bite."))[1]
    assert "no persona called" in import_card(book("Eels bite."), "--name", "nobody")[1]
    assert "has no entry" in import_card(book(), "--name", name)[1]
    for _ in range(2):
        assert "Entries: 2" in import_card(book("Eels bite.", "Eels sing."), "--name", name)[1]
    assert "--replace" in import_card(book("Eels dance."), "--name", name)[1]
    assert import_card(book("Eels dance."), "--name", name, "--replace")[0] == 0
    assert "1,000" in import_card(book(*"a" * 1001), "--name", name, "--replace")[1]

    make_chat(name.lower().replace(" ", "-"), DINAH_PROMPTS="my-prompts").take(Turn(text="An eel in the Glass Fen!"))
    shown = [words in models.last_turn for words in ("Eels dance.", "Eels sing.", "freezes")]
    assert shown == [True, False, name != "agatha"]
