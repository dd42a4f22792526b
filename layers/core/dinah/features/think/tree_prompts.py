"""The prompts of a deep turn, made from the turn's ordinary ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from dinah.core.messages import fill
from dinah.features.think.tree import Branch
from dinah.llm.model import Steering
from dinah.llm.prompt import Prompt
from dinah.turn.prompt.quoting import NO_NOTE_MARKS, join_lines

_EXCHANGES = 6
_EXCHANGES_IN_TINY_FORM = 1
_SENTENCES_IN_TINY_FORM = 2


@dataclass(frozen=True)
class TreePrompts:
    words: dict[str, str]
    prompts: Sequence[Prompt]
    """The full, short and tiny forms."""
    language: str | None

    def branch(
        self, angle: str, earlier: Sequence[Branch], tools: Sequence[dict[str, Any]] = (), findings: str = ""
    ) -> list[Prompt]:
        names = ", ".join(tool["function"]["name"] for tool in tools)
        task = self._note(
            self._steps("so_far", earlier),
            fill(self.words["note.branch"], angle=self.words[f"angles.{angle}"]),
            fill(self.words["note.tools"], tools=names) if tools else "",
        )
        return [*self._privately(join_lines(findings, task), tools), self._tiny_branch(angle, earlier)]

    def judgement(self, earlier: Sequence[Branch], branch: Branch, findings: str) -> list[Prompt]:
        task = self._note(self._steps("so_far", earlier), self._steps("judged", [branch]), self.words["note.judge"])
        return self._privately(join_lines(findings, task))

    def answer(self, path: Sequence[Branch], findings: str, tools: Sequence[dict[str, Any]] = ()) -> list[Prompt]:
        """The ordinary forms, with the path. The branches have looked things up, so `tools` are those that act."""
        *noted, tiny = (replace(prompt, tools=tools if prompt.tools else ()) for prompt in self.prompts)
        note = join_lines(findings, self._note(self._steps("best", path)))
        forms = [replace(prompt, note=join_lines(note, prompt.note)) for prompt in (*noted, tiny)]
        if not path:
            return [*forms, tiny]
        # A tiny model can't follow a note, so the path is the start of its answer.
        lead = " ".join([tiny.steering.lead, *(each.thought for each in path)]).strip()
        return [*forms, replace(tiny, steering=replace(tiny.steering, sentences=1, lead=lead))]

    def _privately(self, task: str, tools: Sequence[dict[str, Any]] = ()) -> list[Prompt]:
        """On the short form and a little history, because every branch pays for them again."""
        short, system = self.prompts[-2], self.words["system"]
        rich = replace(
            short,
            system=f"{short.system}\n\n{system}",
            limits=(),
            reply_rules="",
            reply_note="",
            examples=(),
            history=short.history[-_EXCHANGES:],
            history_start=0,
            note=join_lines(short.note, task),
            tools=tools,
        )
        bare = replace(rich, system=system)
        return [rich, bare, replace(bare, opening="", memories=None, note=task, tools=())]

    def _tiny_branch(self, angle: str, earlier: Sequence[Branch]) -> Prompt:
        """It is steered by the words that it is made to start with."""
        tiny = self.prompts[-1]
        in_step = self.language in (None, self.words["tiny.language"])
        opener = self.words[f"tiny.{angle}"] if in_step else ""
        lead = " ".join([*(each.thought for each in earlier), opener]).strip()
        return Prompt(
            form="tiny",
            system=self.words["tiny.system"],
            # Asked in a language that it barely reads, it would answer the question before instead.
            history=tiny.history[-_EXCHANGES_IN_TINY_FORM:] if in_step else (),
            note=tiny.note,
            text=tiny.text,
            steering=Steering(sentences=_SENTENCES_IN_TINY_FORM, lead=lead),
        )

    def _steps(self, key: str, path: Sequence[Branch]) -> str:
        steps = "\n".join(fill(self.words["note.step"], label=each.label, thought=each.thought) for each in path)
        return steps and fill(self.words[f"note.{key}"], steps=steps.translate(NO_NOTE_MARKS))

    def _note(self, *lines: str) -> str:
        return f"⟦{join_lines(*lines)}⟧" if any(lines) else ""
