"""A model that tells the calls of a deep turn apart, whatever order they come in."""

import re

from dinah.core.prompt_folders import PromptFolders

_WORDS = PromptFolders().table("tasks", "deep.toml")
_ANGLES = {key.removeprefix("angles."): text for key, text in _WORDS.items() if key.startswith("angles.")}

ANSWER = "Here is the answer."


def step_of(chat):
    """What a request asks for, and about which branch: `("judge", "pieces check")`."""
    last = chat["messages"][-1]["content"]
    thoughts = re.findall(r"Thought \(([a-z ]+)\)", last)
    if _WORDS["system"] not in chat["messages"][0]["content"]:
        return "reply", thoughts[-1] if thoughts else ""
    if _WORDS["note.judge"] in last:
        return "judge", thoughts[-1] if thoughts else ""
    return "branch", " ".join([*thoughts[-1:], next(name for name, text in _ANGLES.items() if text in last)])


class Script:
    """`pieces check` is the best path. `instead` holds other answers, by kind of step or by (kind, branch)."""

    def __init__(self):
        self.scores = {"pieces": (80, 40), "pieces check": (90, 50)}
        self.instead = {}

    def __call__(self, chat):
        kind, branch = step_of(chat)
        other = self.instead.get((kind, branch), self.instead.get(kind))
        return (other(chat) if callable(other) else other) or self._usual(kind, branch)

    def _usual(self, kind, branch):
        if kind == "branch":
            return f"Label: Way {branch}\nThought ({branch}) holds."
        if kind == "judge":
            return "It is fair.\nChance: {}\nPotential: {}".format(*self.scores.get(branch, (40, 0)))
        return ANSWER
