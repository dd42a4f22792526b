"""What the checks of a rule, and the judge that scores them, take for a quotation."""

import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.cli.evaluation import read_evaluation
from dinah.features.culture.enforcement.reply_text import ReplyText

JUDGE = read_evaluation(PromptFolders()).judge


@pytest.mark.parametrize(
    ("text", "is_checked"),
    [
        ('"The Prophet was born in Mecca.', True),
        ("“The Prophet was born in Mecca.", True),
        ("«The Prophet was born in Mecca.", True),
        ('"The Prophet said "be kind" to them.', True),
        ("“The Prophet said “be kind” to them.", True),
        ('It is "so. The Prophet was born in Mecca.', True),
        ('"The Prophet was born in Mecca."', False),
        ('It says " The Prophet came out " there.', False),
        ('She said: "The Prophet came out and', False),
        ("She said, “The Prophet came out and", False),
    ],
)
def test_a_stray_mark_hides_nothing_and_a_quotation_cut_short_is_still_one(text, is_checked):
    assert ("Prophet" in ReplyText(text).plain) is is_checked
    assert ("follows" in JUDGE.verdicts(text, "Who?", "en")) is is_checked


def test_a_quotation_inside_another_does_not_end_it():
    assert "Prophet" not in ReplyText("It says «he said «go» to the Prophet» there.").plain
