"""PromptComposer: builds the prompt from profile, day, style, time and memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from dinah.core.incoming import Incoming
from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.core.quoted_files import quoted_file
from dinah.llm.prompt import Prompt
from dinah.media.documents import Document
from dinah.media.limits import MAX_LINKS
from dinah.media.reader import Perception
from dinah.memory.facts.secrets import Secrets
from dinah.personas.library import Library
from dinah.personas.persona import Persona
from dinah.turn.pacing.questions import asks
from dinah.turn.prompt.draft import PromptDraft
from dinah.turn.prompt.plan import Consulted, Knowledge, Plan
from dinah.turn.prompt.quoting import NO_NOTE_MARKS, inert, join_lines, label, quoted
from dinah.turn.prompt.recalled import Recalled
from dinah.turn.prompt.scene import SceneDraft
from dinah.turn.situation import Situation

_LONGEST_LINK = 200
_RECAPS_IN_SHORT_FORM = 10
_BRIEFING_IN_SHORT_FORM = 900
_MEMORY_IN_FULL_FORM = 4000
_OWN_FACTS_IN_FULL_FORM = 8000


class PromptComposer:
    def __init__(self, folders: PromptFolders, library: Library) -> None:
        self.words = folders.table("tasks", "turn.toml")
        self._memory_words = folders.table("tasks", "memory.toml")
        self._secrets = Secrets(folders)
        self._library = library

    def compose(
        self, persona: Persona, incoming: Incoming, said: str, situation: Situation, plan: Plan, knowledge: Knowledge
    ) -> list[Prompt]:
        """Three forms, the richest first. See docs/authors/personas.md."""
        drafting = SceneDraft if persona.is_character else PromptDraft
        draft = drafting(self.words, persona, incoming, situation, plan, knowledge.context_tokens)
        recalled = Recalled(self._memory_words, self._secrets, knowledge.recollection, incoming.user, situation.at)
        bare = draft.full(said, self._library.style_text(plan.choice.style))
        bare = replace(bare, common_tools=knowledge.common_tools)
        room = knowledge.context_tokens  # as characters, it is about a quarter of the budget
        may_bring_up = persona.is_companion and not (plan.choice.distress or plan.crisis)
        in_mind = recalled.facts.in_mind(min(room // 2, _MEMORY_IN_FULL_FORM), may_bring_up=may_bring_up)
        consulted = knowledge.consulted or Consulted()
        note = join_lines(
            in_mind, draft.channel(knowledge.followed), consulted.note, self.findings(knowledge.results), bare.note
        )

        @cache
        def memories(pairs_shown: int) -> str:
            """No cache can supply a note, so it repeats the history only to put an answer beside a question."""
            shown = () if asks(said) or not pairs_shown else situation.window[-pairs_shown:]
            return recalled.note(_MEMORY_IN_FULL_FORM, without=recalled.already_told(shown, incoming.scope))

        # Problem codes take about two characters a token, so the briefing may have about half of the budget.
        briefing = knowledge.briefing(knowledge.context_tokens)
        midnight = situation.story_at.replace(hour=0, minute=0, second=0, microsecond=0)
        full = replace(
            bare,
            system=f"{bare.system}\n\n{knowledge.guidelines}".strip(),
            opening=join_lines(
                consulted.overview, briefing and f"⟦{briefing}⟧", recalled.summary(_MEMORY_IN_FULL_FORM)
            ),
            today=join_lines(
                draft.opening(len(persona.story), ""), recalled.facts.own(min(room // 4, _OWN_FACTS_IN_FULL_FORM))
            ),
            pairs_today=sum(each.at >= midnight for each in situation.window),
            memories=memories,
            note=note,
        )
        memory = min(knowledge.context_tokens // 2, _MEMORY_IN_FULL_FORM)
        short = replace(
            bare,
            form="short",
            system=f"{persona.profile.short or persona.profile.full}\n\n{knowledge.guidelines}".strip(),
            limits=persona.limits,
            examples=persona.file.examples,
            opening=join_lines(
                consulted.overview,
                draft.opening(_RECAPS_IN_SHORT_FORM, knowledge.briefing(_BRIEFING_IN_SHORT_FORM)),
                recalled.summary(memory),
                recalled.facts.own(memory // 2),
            ),
            memories=lambda _pairs_shown: recalled.note(memory),
            note=note,
        )
        tiny = draft.tiny(short)
        # It is led astray by memories that nobody asked for.
        asked_for = recalled.tiny(said) if asks(said) else ""
        in_mind = recalled.facts.in_mind_for_tiny(room // 5)
        tiny = replace(tiny, note=join_lines(tiny.note, in_mind, asked_for, consulted.tiny_note))
        return [replace(full, tools=knowledge.tools), replace(short, tools=knowledge.tools), tiny]

    def said(
        self,
        incoming: Incoming,
        perceptions: Sequence[Perception],
        documents: Sequence[Document] = (),
        unopened: Mapping[str, str] | None = None,
    ) -> str:
        """A message as the dialogue keeps it, with its pictures, sounds and files as text."""
        perceived = (fill(self.words[f"media.{each.kind}"], text=each.text) for each in perceptions)
        shared = (
            fill(self.words[f"shared.{each.kind}"], text=quoted(each.text), author=label(each.author))
            for each in incoming.shared
        )
        unread = dict.fromkeys(
            fill(
                self.words[f"link.{why if why in ('many', 'off') else 'unopened'}"], link=_shown(link), count=MAX_LINKS
            )
            for link, why in (unopened or {}).items()
        )
        return join_lines(*shared, *perceived, *map(self._file, documents), *unread, incoming.text)

    def with_files_cut(self, said: str, before: Sequence[Document], after: Sequence[Document]) -> str:
        for old, new in zip(before, after, strict=True):
            said = said.replace(self._file(old), self._file(new), 1)
        return said

    def file_text(self, document: Document) -> str:
        pages = (fill(self.words["file.page"], number=n, text=text) for n, text in enumerate(document.parts, 1))
        return "\n".join(pages if document.is_paged else document.parts)

    def _file(self, document: Document) -> str:
        name = f' "{label(document.name)}"' if document.name else ""
        extent = fill(self.words[f"file.cut_{document.cut_at}" if document.is_cut else "file.whole"], **document.extent)
        heading = fill(self.words["file.heading"], name=name, extent=extent)
        if document.is_linked:
            extent = extent if document.is_cut else self.words["link.whole"]
            heading = fill(self.words["link.heading"], link=_shown(document.name), extent=extent)
        return quoted_file(heading, self.file_text(document))

    def findings(self, results: Sequence[str]) -> str:
        text = "\n\n".join(dict.fromkeys(results)).translate(NO_NOTE_MARKS)
        return text and f"⟦{fill(self.words['tools.findings'], results=text)}⟧"

    def shortening(self, text: str, limit: int) -> list[Prompt]:
        return [Prompt(system=fill(self.words["shorten.system"], limit=limit), text=text)]


def _shown(link: str) -> str:
    return inert(link, _LONGEST_LINK)
