import shutil
from pathlib import Path

import pytest

from dinah.core.errors import SettingsError
from dinah.operating.bundle_prompts import MAX_BYTES, check_prompts, ship
from tests.support.emulator import OWN_PROMPTS


@pytest.fixture
def mine(tmp_path):
    return shutil.copytree(OWN_PROMPTS, tmp_path / "mine")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_ones_own_machine_is_not_held_to_a_stacks_size(mine, make_chat):
    save(mine / "personas/zoe/portrait.png", bytes(MAX_BYTES))
    engine = make_chat(DINAH_PROMPTS=str(mine)).engine
    check_prompts(engine)
    assert "zoe" in engine.library.persona_ids()


def test_only_what_dinah_reads_is_shipped(mine):
    for name in (".env", "keys.txt", "notes/a.md", "personas/zoe/.git/config", "personas/zoe/tool.py"):
        save(mine / name, b"private")
    save(mine / "Strategies/Caring.MD", "Seja gentil.".encode("utf-16"))

    ship(str(mine), Path("package"))

    shipped = Path("package/own_prompts")
    assert sorted(str(path.relative_to(shipped)) for path in shipped.rglob("*") if path.is_file()) == [
        "Strategies/Caring.MD",
        "messages/en.toml",
        "personas/zoe/persona.toml",
        "personas/zoe/profile/1_character.md",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("personas/zoe/persona.toml", b'name = "Zoe"\nskills = ["flying"]', "flying"),
        ("personas/ada/persona.toml", b'name = "Ada"', "profile/ folder"),
        ("messages/pl.toml", b"[failure", r"pl\.toml is not valid TOML"),
        ("tasks/turn.toml", b"limit = 3", "must be text"),
        ("strategies/caring.md", b"a\0\0\0b\0", "not a text file"),
        ("messages/pt.toml", b'[commands.chat]\nmessage = "%s"' % (b"x" * 101), "description of `message`"),
        ("culture/mine.md", b"A rule with no name.", r"mine\.md, line 1"),
        ("personas/zoe/portrait.png", bytes(MAX_BYTES), "over a stack's limit"),
    ],
    ids=range(8),
)
@pytest.mark.needs("culture")
def test_a_folder_that_would_fail_on_lambda_is_not_shipped(mine, name, content, cause):
    save(mine / name, content)
    with pytest.raises(SettingsError, match=cause):
        ship(str(mine), Path("package"))
    assert not Path("package").exists()
