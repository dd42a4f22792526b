"""One turn's prompt in the making: the story, the history and the note."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from dinah.core.incoming import Incoming
from dinah.core.messages import fill
from dinah.core.quoted_files import indented
from dinah.core.transport import ChannelMessage
from dinah.llm.model import Steering
from dinah.llm.prompt import Pair, Prompt
from dinah.memory.history import WINDOW
from dinah.personas.persona import Persona
from dinah.turn.pacing.parts import MAX_PARTS
from dinah.turn.pacing.sentences import join_sentences, split_sentences
from dinah.turn.prompt.channel import ChannelNote
from dinah.turn.prompt.character import Character
from dinah.turn.prompt.plan import Plan
from dinah.turn.prompt.quoting import NO_NOTE_MARKS, join_lines, label, quoted
from dinah.turn.situation import Situation

_NEW_SITTING = timedelta(hours=4)
_LONG_SILENCE = timedelta(hours=40)
_DAY_PARTS = ((5, "night"), (12, "morning"), (18, "afternoon"), (23, "evening"), (24, "night"))
_DAYS_BETWEEN_NEWS = 3  # once the story is over
_EXCHANGES_IN_TINY_FORM = 5
_SHARE_FOR_LORE = _SHARE_FOR_CHANNEL = 8  # one part in this many of the budget


@dataclass(frozen=True)
class PromptDraft:
    words: dict[str, str]
    persona: Persona
    incoming: Incoming
    situation: Situation
    plan: Plan
    context_tokens: int

    def full(self, said: str, style: str) -> Prompt:
        window, speakers = self.situation.window, self._speakers()
        history = self._history(speakers)
        own = self._character.note_lines(said, self.context_tokens // _SHARE_FOR_LORE)
        return Prompt(
            system=self._character.for_the_place(self.persona.profile.full),
            reply_rules=self._reply_rules(),
            reply_note=self._reply_note(),
            history=[replace(pair, user=self._pause_before(index) + pair.user) for index, pair in enumerate(history)],
            history_start=window[0].number if len(window) == WINDOW else 0,  # a short one has had erasures
            note=self._bracketed([*own, *self._audience(speakers), *self._time(), *self._instructions(style)]),
            text=self._spoken(said, speakers.get(self.incoming.user)),
        )

    def tiny(self, short: Prompt) -> Prompt:
        """No notes. What they would ask for, the greeting and the day's news, is written around the model's words."""
        today = self.persona.story_day(self.situation.relationship.day)
        in_step = self.plan.language in (None, self.words["tiny.language"])
        closing = today.wording.short if today and self.plan.offers_news and in_step else ""
        needs_sympathy = self.plan.choice.distress and (self.plan.crisis or not self.persona.is_character)
        openers = [self.words["tiny.sympathy"]] if needs_sympathy else self._greeting("tiny")
        lead = self._character.greeting(tiny=True) or (" ".join(openers) if in_step else "")
        if self.plan.doubts_humanity:  # left to itself, it may stay in character and say yes
            lead = f"{lead} {self.persona.words['tiny.honesty']}".strip()
        parts = self.plan.parts if self.persona.is_companion else MAX_PARTS
        questions = int(self.plan.may_ask) if self.persona.question_every > 1 else None
        steering = Steering(sentences=max(parts - bool(closing), 1) + 1, lead=lead, questions=questions)
        # It drifts ever further from the person when it rereads much of its own talk.
        history = [
            replace(pair, assistant=join_sentences(split_sentences(self._gist(pair.assistant))[:2]))
            for pair in self._history(self._speakers())[-_EXCHANGES_IN_TINY_FORM:]
        ]
        return replace(
            short,
            form="tiny",
            opening="",
            reply_rules="",
            reply_note="",
            memories=None,
            history=history,
            history_start=0,
            note=join_lines(self._character.tiny_note(self.incoming.text), self._hint()),
            steering=steering,
            closing=self._character.personal(closing),
        )

    def channel(self, followed: Sequence[ChannelMessage] | None) -> str:
        is_followed = bool(self.situation.followed_after)
        note = ChannelNote(self.words, self.incoming, is_followed, followed, self._speakers(), self._span)
        return note.text(self.context_tokens // _SHARE_FOR_CHANNEL)

    def _reply_rules(self) -> str:
        abilities = fill(
            self.words["abilities.all"], tools=self.words["abilities.tools"] if self.persona.file.skills else ""
        )
        news = self.words["aside.news"] if self.persona.is_companion and self.persona.story else ""
        topic = self.words["aside.topic"] if self.persona.is_companion else ""
        return "\n\n".join([abilities, join_lines(self.words["aside.rules"], news, topic)])

    def _reply_note(self) -> str:
        form = self.words["aside.with_news" if self._has_news else "aside.note"]
        return fill(form, key=self.plan.aside_key, topic=" topic=…" if self.persona.is_companion else "")

    @property
    def _has_news(self) -> bool:
        relationship = self.situation.relationship
        return self.persona.has_news(relationship.day) and relationship.news != "told"

    def _gist(self, reply: str) -> str:
        """An assistant's first line may be only a rule's opening."""
        lines = reply.split("\n")
        return lines[0] if self.persona.is_companion else max(lines, key=len)

    def opening(self, most_recaps: int, briefing: str) -> str:
        lines = [
            *map(self._character.for_the_place, self._story(most_recaps) if self.persona.is_companion else ()),
            briefing,
        ]
        return self._bracketed(lines) if any(lines) else ""

    @property
    def _character(self) -> Character:
        return Character(self.persona, self.incoming, self.situation, self.plan)

    def _story(self, most_recaps: int) -> list[str]:
        day = self.situation.relationship.day
        if not day:  # she writes first to someone who has met her only in channels
            return []
        today, key = self.persona.story_day(day), "today" if self.incoming.scope.is_private else "today_in_channel"
        recaps = [
            self._line("recap", day=number, recap=past.recap)
            for number, past in enumerate(self.persona.story[: day - 1], start=1)
            if past.recap
        ]
        instruction = today.wording.full if today else self.persona.after
        return [
            self._line("story_so_far", recaps="\n".join(recaps[-most_recaps:])) if recaps else "",
            self._line(key, day=day, instruction=instruction).strip(),
        ]

    def _history(self, speakers: dict[str, str]) -> list[Pair]:
        return [
            Pair(
                self._spoken(exchange.text, speakers.get(exchange.author)),
                "\n\n".join(exchange.reply).translate(NO_NOTE_MARKS),
            )
            for exchange in self.situation.window
        ]

    def _audience(self, speakers: dict[str, str]) -> list[str]:
        if speakers:
            return [self._line("channel", name=speakers[self.incoming.user])]
        name = self.incoming.name
        return [self._line("name", name=label(name))] if name else []

    def _time(self) -> list[str]:
        at, silence = self.situation.at, self._silence
        date = {"weekday": self.words["time.weekdays"].split()[at.weekday()], "date": at.date().isoformat()}
        return [
            self._line("clock", **date, time=f"{at:%H:%M}", part=self.words[f"time.{self._day_part}"])
            if self.situation.zone_known
            else self._line("no_clock", **date),
            self._line("first_message") if silence is None else self._line("since", span=self._span(silence)),
            *self._greeting("note"),
        ]

    def _greeting(self, table: str) -> list[str]:
        last_at = self.situation.last_spoken_at
        silence = self.situation.at - last_at if last_at else None
        mid_sitting = silence is not None and silence < _NEW_SITTING
        is_out_of_place = mid_sitting or self.plan.choice.distress or self.plan.is_leaving
        if is_out_of_place or not self.persona.is_companion or self._character.greeting():
            return []
        lines = [self.words[f"{table}.greet_{self._day_part}" if self.situation.zone_known else f"{table}.greet"]]
        if silence and silence >= _LONG_SILENCE and not self.incoming.is_unprompted:
            lines.append(fill(self.words[f"{table}.long_silence"], span=self._span(silence)))
        return lines

    @property
    def _silence(self) -> timedelta | None:
        last_at = self.situation.habits.last_at
        return self.situation.at - last_at if last_at else None

    @property
    def _day_part(self) -> str:
        return next(name for until, name in _DAY_PARTS if self.situation.at.hour < until)

    def _instructions(self, style: str) -> list[str]:
        plan = self.plan
        for_anyone = [
            self._hint(),
            self._line("crisis") if plan.crisis else "",
            self._line("may_be_crisis") if plan.may_be_crisis else "",
            self._honesty() if plan.doubts_humanity else "",
            self._line("unreadable") if plan.unreadable_files else "",
        ]
        if not self.persona.is_companion:
            return for_anyone
        topics = ", ".join(f'"{label(topic)}"' for topic in plan.topics)
        question = "no_question" if not plan.may_ask else "question_topics" if topics else "question"
        is_free = self.persona.question_every == 1 and not topics
        limit, greeting = self.persona.file.pacing.max_part_length, self._character.greeting()
        parts_to_greet = len(greeting) // limit + 2 if greeting else 1
        return [
            self._line("advice"),
            self._news(),
            self._line("manner", manner=style),
            *for_anyone,
            "" if is_free else self._line(question, topics=topics),
            self._line(f"parts_{min(max(plan.parts, parts_to_greet), MAX_PARTS)}", limit=limit),
        ]

    def _honesty(self) -> str:
        return self._line("honesty")

    def _hint(self) -> str:
        incoming = self.incoming
        if not (incoming.replacing and (hint := incoming.replacing.hint)):
            return ""
        key = "hint" if incoming.payer == incoming.user else "moderators_hint"
        return self._line(key, hint=quoted(hint).translate(NO_NOTE_MARKS))

    def _news(self) -> str:
        relationship = self.situation.relationship
        if self.persona.story_day(relationship.day) is None:  # left to itself, a model tells news only when asked
            is_due = self.persona.after and self.plan.offers_news and relationship.day % _DAYS_BETWEEN_NEWS == 0
            return self._line("news_invented") if is_due else ""
        must_wait = relationship.news == "untold" and not self.plan.offers_news
        return self._line("news_untold_wait" if must_wait else f"news_{relationship.news}")

    def _speakers(self) -> dict[str, str]:
        """In a channel, a label for each author. Two who share a name get different ones."""
        if self.incoming.scope.is_private:
            return {}
        names = {exchange.author: exchange.name for exchange in self.situation.window}
        names[self.incoming.user] = self.incoming.name
        labels: dict[str, str] = {}
        for author, name in names.items():
            base = label(name or author)
            candidates = (base, *(f"{base} ({number})" for number in range(2, len(names) + 1)))
            labels[author] = next(each for each in candidates if each not in labels.values())
        return labels

    def _spoken(self, text: str, speaker: str | None) -> str:
        text = text.translate(NO_NOTE_MARKS)
        # Indented, so that a later line can't pass for another speaker's.
        return f"{speaker}: {indented(text, '  ')}" if speaker else text

    def _pause_before(self, index: int) -> str:
        window = self.situation.window
        pause = window[index].at - window[index - 1].at if index else timedelta()
        return self._bracketed([self._line("later", span=self._span(pause))]) + "\n" if pause >= _NEW_SITTING else ""

    def _span(self, span: timedelta) -> str:
        for unit, shortest in (
            ("days", _LONG_SILENCE),
            ("hours", timedelta(minutes=90)),
            ("minutes", timedelta(minutes=2)),
        ):
            if span >= shortest:
                return fill(self.words[f"time.{unit}"], count=round(span / timedelta(**{unit: 1})))
        return self.words["time.moment"]

    def _line(self, key: str, /, **values: object) -> str:
        return fill(self.words[f"note.{key}"], **values)

    def _bracketed(self, lines: Sequence[str]) -> str:
        return f"⟦{join_lines(*lines)}⟧"
