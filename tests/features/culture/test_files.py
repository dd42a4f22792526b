import re

import pytest

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.files import read_rules

ALIASES = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 8)}]\n" for a, b in zip("abcdefghij", "bcdefghijk", strict=True)
)


def own(mine):
    return [rule for rule in read_rules(PromptFolders(mine)) if rule.personas != ["scholar"]]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("Just words.", 1, "starts with `name"),
        ("---\nname: A\nWords.", 1, "never closed"),
        ("---\nsummary: s\n---\nWords.", 2, "name: is missing"),
        ("---\nname: A\nsummary: a: b\n---\nWords.", 3, "in quotes"),
        ("---\nname: A\n\nName: B\n---\nWords.", 4, "name is given twice"),
        ("---\nname: A\nsummary: \x07\n---\nWords.", 3, "not valid YAML"),
        ("---\nname: A\npersona: [zoe]\n---\nWords.", 3, "persona: is not a field"),
        ("---\nname: A\npersonas:\n\t- zoe\n---\nWords.", 4, "Use spaces, not tabs"),
        ("---\nname: A\n---\n", 3, "content: is empty"),
        ("---\nname: A\nchecks:\n- bold: x\n- opens: y\n---\nWords.", 5, "checks.opens: is not a field"),
        ("---\nname: A\nchecks:\n- bold: x\n  never_says: y\n---\nWords.", 4, "exactly one"),
        ("---\nname: A\nchecks:\n- follows: x\n---\nWords.", 4, "go together"),
        ("---\nname: A\nchecks:\n- opens_with:\n    en: Hi\n    fa: '...'\n---\nWords.", 6, "needs a word"),
        ("---\nname: A\nchecks:\n- bold: " + "a|b " * 9 + "\n---\nWords.", 4, "200 spellings"),
        ("---\nsummary: s\nname: FORMATTING\n---\nWords.", 3, "formatting.md, line 2"),
        pytest.param("---\nname: A\n---\n" + "x" * 8001, 3, "8000 characters", id="long"),
        pytest.param(f"---\nname: A\n{ALIASES}---\nWords.", 1, "48,000 bytes", id="aliases"),
        pytest.param("---\nname: " + "[" * 600 + "\n---\nWords.", 2, "not valid YAML", id="deep"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(write_rule, mine, text, line, cause):
    path = write_rule()
    path.write_text(text)

    with pytest.raises(SettingsError, match=f"{re.escape(str(path))}, line {line}: .*{re.escape(cause)}"):
        own(mine)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(write_rule, mine, encoding):
    path = write_rule("Saudação", "Diga olá.\nSempre.", "personas: [zoe]\nchecks:\n- opens_with: Olá!", file="a")
    clean, text = own(mine), path.read_text().replace("personas: [zoe]", "Personas: Zoe").replace("opens", "Opens")
    path.unlink()
    path.with_name("A.MD").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    path.with_name("README.md").write_text("Our rules.")

    assert own(mine) == clean


def test_names_need_no_brackets_and_a_no_break_space_is_a_blank(write_rule, mine):
    write_rule().write_text("---\nname:\xa0A\npersonas: Zoe, alisa\nnotes: Short, and kind\n---\nWords.")
    assert [(rule.name, rule.personas, rule.notes) for rule in own(mine)] == [
        ("A", ["zoe", "alisa"], ["Short, and kind"])
    ]


def test_arabics_comma_parts_a_list_but_not_a_formula_or_a_quoted_phrase(write_rule, mine):
    checks = '- bold: [قرآن، نهج البلاغه, "نعم، أنا"]\n- never_says: شاید، هرگز\n- opens_with: سلام، دوست من'
    write_rule(fields=f"personas: zoe، alisa\nchecks:\n{checks}")

    (rule,) = own(mine)

    assert rule.personas == ["zoe", "alisa"]
    assert [getattr(check, check.kind)["any"] for check in rule.checks] == [
        ["قرآن", "نهج البلاغه", "نعم، أنا"],
        ["شاید", "هرگز"],
        ["سلام، دوست من"],
    ]


def test_a_file_with_a_built_in_ones_name_replaces_it(write_rule, mine):
    write_rule("Formatting", "Plain text.")
    assert [(rule.name, rule.content) for rule in own(mine)] == [("Formatting", "Plain text.")]
