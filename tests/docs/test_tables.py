"""The generated tables are what the code says."""

import pytest

from dinah import features
from infra import manual
from tests.docs.pages import MANUAL, read
from tests.support.layout import SAMPLE_FEATURES

SETTINGS, COMMANDS = "docs/reference/settings.md", "docs/reference/commands.md"


def out_of_date():
    return [each for page in MANUAL for each in manual.out_of_date(read(page))]


def test_the_pages_are_up_to_date():
    assert out_of_date() == [], "Run `make docs`."


def test_every_table_has_its_place():
    whole = "".join(map(read, MANUAL))
    assert {name: whole.count(f"<!-- generated: {name} -->") for name in manual.TABLES} == dict.fromkeys(
        manual.TABLES, 1
    )


def test_every_setting_of_the_engine_is_described():
    assert [name for feature, name, _, about in manual.public_settings() if not feature and not about] == []


@pytest.mark.parametrize(
    ("page", "old", "new", "section"),
    [
        (SETTINGS, "| `45` |", "| `46` |", "settings Models"),
        (SETTINGS, "## Tracing", "## Other", "settings Tracing"),
        (SETTINGS, "`MaxMemory`", "`Memory`", "parameters"),
        (COMMANDS, "/memory erase", "/memory wipe", "commands Memory"),
    ],
)
def test_a_difference_is_found_and_mended(page, old, new, section):
    edited = read(page).replace(old, new)
    assert manual.out_of_date(edited) == [section]
    assert manual.out_of_date(manual.rewritten(edited)) == []


def test_a_feature_may_come_or_go_before_the_pages_follow(monkeypatch):
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(SAMPLE_FEATURES)])
    monkeypatch.setattr(features, "NAMES", [*(set(features.NAMES) - {"club", "tea"}), "tea"])

    assert out_of_date() == []
    assert "## Tea" in manual.rewritten(read(COMMANDS))
    assert "## Club" not in manual.rewritten(read(COMMANDS))
