import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.features.think.parser import MAX_THOUGHT_CHARACTERS, read_branch, read_score

_NOISE = st.sampled_from([*"0159%/-.,:*()` \n", "```", "😀"])


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("Chance: 80\nPotential: -20", (0.8, -0.2)),
        ("**Chance:** 80%\r\n**Potential:** +35", (0.8, 0.35)),
        ('```json\n{"chance": 0.8, "potential": -0.5}\n```', (0.8, -0.5)),
        ("chance of success is 7/10, potential 3 out of 10.", (0.7, 0.3)),
        ("Probabilidade: 0,6\nPotencial: −40", (0.6, -0.4)),
        ("Chance (0-100): 55\nPotential (-100 to 100): 0", (0.55, 0)),
        ("Chance - 70\nPotential - 10", (0.7, 0.1)),
        ("It has a chance in 3 cases.\nChance: 1\nPotential: 100", (0.01, 1)),
        ("Chance: 80", None),
        ("Chance: 800\nPotential: 10", None),
        ("Chance: 1000\nPotential: 10", None),
        ("Chance: -5\nPotential: 10", None),
        ("Chance: 5/0\nPotential: 10", None),
        ("Looks good to me!", None),
    ],
)
def test_scores_are_read_however_they_are_written(text, scores):
    score = read_score(text)
    assert (score and (score.chance, score.potential)) == scores


@pytest.mark.parametrize(
    ("text", "label", "thought"),
    [
        ("Label: Try induction\nAssume n.", "Try induction", "Assume n."),
        ("**Label:** Indução simples\n\nSuponha n.", "Indução simples", "Suponha n."),
        ("### LABEL: See https://example.org @everyone <@1>\nNo.", "See everyone 1", "No."),
        ("Label: all on one line. So it is 4.", "", "all on one line. So it is 4."),
        ("No label.\nJust this.", "", "No label.\nJust this."),
        ("Label: Look it up\nAsk: who solved 4A?", "Look it up", ""),
    ],
)
def test_a_branch_is_read_with_or_without_its_label(text, label, thought):
    written = read_branch(text)
    assert (written.label, written.thought) == (label, thought)


def test_a_long_thought_keeps_its_conclusion():
    assert read_branch("Consider this case. " * 300 + "So it is 42.").thought.endswith("case. So it is 42.")


@given(st.lists(st.sampled_from(["Label:", "Ask:", "Chance", "potential", "⟦", "x " * 900]) | _NOISE))
@pytest.mark.slow
def test_any_text_reads_within_the_limits(pieces):
    text = "".join(pieces)
    assert len(read_branch(text).thought) <= MAX_THOUGHT_CHARACTERS
    score = read_score(text)
    assert score is None or (0 <= score.chance <= 1 and -1 <= score.potential <= 1)
