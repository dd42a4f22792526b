"""The table and the transcript of a simulation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from dinah.core.folding import mentions
from dinah.core.turns import Reply
from dinah.evaluation.month import Played
from dinah.evaluation.rules import RULES, asks, broken_rules
from dinah.personas.persona import Persona


@dataclass
class SimulationReport:
    persona: Persona
    replies: list[Reply] = field(default_factory=list)
    dates: set[str | None] = field(default_factory=set)
    """On which a day began. One of the story may take several."""
    failures: int = 0
    topic_questions: int = 0
    shortened: int = 0
    model_calls: Counter[int] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    system_messages: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)
    _transcript: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.broken and not self.failures

    def add(self, played: Played) -> None:
        reply, state = played.outcome.outgoing.reply, played.outcome.state
        if not (state and state.plan and state.answer and state.answer.fitted):
            self.failures += 1
            self._transcript += [_said(played), f"*Failed: {reply.error}*"]
            return
        draft, max_length = state.shortened or state.answer.text, self.persona.file.pacing.max_part_length
        is_needed = state.aside.question_is_needed or state.aside.reply == "piece"
        is_distress = state.aside.mood == "hurting" if state.aside.mood else state.plan.choice.distress
        every, exempt = self.persona.question_every, bool(is_needed or is_distress)
        broken = broken_rules(reply, self.replies, draft, state.plan.parts, max_length, every=every, exempt=exempt)
        if (date := state.situation.relationship.day_date) not in self.dates:
            self.dates.add(date)
            self._transcript.append(f"## Day {len(self.dates)}: {played.at:%A %d %B}")
        self._transcript += [_said(played), self._answered(reply, broken)]
        self.replies.append(reply)
        self.broken.update(broken)
        self.topic_questions += any(asks(each) and mentions(each, state.plan.topics) for each in reply.messages)
        self.shortened += state.shortened is not None
        self.model_calls[played.model_calls] += 1
        self.system_messages.add(state.answer.fitted.messages[0].content)
        self.models.add(state.answer.model)

    def table(self) -> str:
        parts = Counter(len(reply.messages) for reply in self.replies)
        styles = Counter(reply.strategy for reply in self.replies)
        rows: list[tuple[str, object]] = [
            ("Model", ", ".join(sorted(self.models))),
            ("Days", len(self.dates)),
            ("Days of the story", len({reply.day for reply in self.replies})),
            ("Replies", len(self.replies)),
            ("Failed turns", self.failures),
            *((f"Replies in {count} part{'s' * (count > 1)}", self._share(parts[count])) for count in (1, 2, 3)),
            ("Replies that ask", self._share(sum(reply.asked_question for reply in self.replies))),
            ("Replies that ask about an earlier topic", self._share(self.topic_questions)),
            *((f"Strategy: {name}", self._share(count)) for name, count in styles.most_common()),
            ("Replies from one model call", self._share(self.model_calls[1])),
            ("Replies that needed shortening", self._share(self.shortened)),
            ("Different system messages", len(self.system_messages)),
            *((f"Broken rule: {rule}", self.broken[rule]) for rule in RULES),
        ]
        return "\n".join(["| Measure | Result |", "|---|---|", *(f"| {name} | {value} |" for name, value in rows)])

    def markdown(self) -> str:
        return "\n\n".join([f"# A simulated month with {self.persona.name}", self.table(), *self._transcript]) + "\n"

    def _share(self, count: int) -> str:
        return f"{count} ({count / max(len(self.replies), 1):.0%})"

    def _answered(self, reply: Reply, broken: Sequence[str]) -> str:
        lines = [f"**{self.persona.name}** ({reply.strategy})"]
        lines += ["- " + message.replace("\n", "\n  ") for message in reply.messages]
        lines += [f"- *{notice}*" for notice in reply.notices]
        return "\n".join(lines + [f"- **Broken rule: {rule}**" for rule in broken])


def _said(played: Played) -> str:
    return f"**{played.at:%H:%M}** {played.text}"
