"""The library's part in a turn: the passages that the prompt gets, and the tool for a second look."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from pydantic import Field

from dinah.core.clock import Deadline
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Asker
from dinah.core.messages import fill
from dinah.core.outgoing import Outgoing
from dinah.core.passages import Passage
from dinah.core.quoted_files import quoted_file
from dinah.core.tools import InvalidArguments, Tool
from dinah.core.typed_tools import Arguments, TypedTool, TypedToolset
from dinah.features.library.citations import Citations
from dinah.features.library.libraries import MOST_PASSAGES, InReach, Libraries
from dinah.features.library.shelf import named
from dinah.llm.model import estimate_tokens
from dinah.turn.hooks import Reference
from dinah.turn.pacing.questions import asks
from dinah.turn.prompt.plan import Consulted
from dinah.turn.prompt.quoting import NO_NOTE_MARKS, how_many_fit, inert, join_lines
from dinah.turn.state import AfterRecall, Context

HAS_LIBRARY = "library"  # in a server's settings, which every turn reads anyway
TOOL = "search_library"
_SHARE_FOR_PASSAGES, _SHARE_FOR_NAMES = 5, 20  # one part in this many of the budget
_WORDS_THAT_STAND_ALONE = 3
_TOOL_SECONDS = 20


class LibraryWords:
    def __init__(self, context: FeatureContext) -> None:
        self._folders = context.folders

    def say(self, key: str, /, **values: object) -> str:
        return fill(self._table[key], **values)

    def citations(self, documents: Sequence[str]) -> Citations:
        return Citations(documents, *(self._table[f"citing.{key}"] for key in ("page", "section", "and")))

    @cached_property
    def _table(self) -> dict[str, str]:
        return self._folders.table("skills", "library.toml")


class LibraryReference(Reference):
    def __init__(self, libraries: Libraries, words: LibraryWords) -> None:
        self._libraries = libraries
        self._words = words

    def consult(self, state: AfterRecall, context: Context) -> Consulted | None:
        server = context.incoming.server if state.situation.server_settings.get(HAS_LIBRARY) else None
        reach = self._libraries.in_reach(context.persona.id, server, context.deadline)
        if not (reach.entries or reach.unread):
            return None
        model, say = context.services.models().reply[0], self._words.say
        is_wanted = not (context.incoming.is_unprompted or (context.risk and context.risk.is_plain))
        is_wanted = is_wanted and (model.follows_notes or asks(state.own_words))  # a tiny one repeats what it is given
        found = self._found(reach, state, context) if is_wanted else []
        passages = within(found, model.context_tokens // _SHARE_FOR_PASSAGES)
        names = [f"[{each.name}]" for each in reach.entries]
        shown = names[: how_many_fit(names, model.context_tokens // _SHARE_FOR_NAMES * 3)]
        overview = join_lines(
            say("note.overview", documents=" ".join([*shown, *["…"] * (shown != names)])),
            say("note.unread", count=len(reach.unread)) if reach.unread else "",
        )
        note = join_lines(say("note.passages"), quoting(passages)) if passages else say("note.nothing")
        return Consulted(
            documents=[each.name for each in reach.entries],
            passages=passages,
            overview=f"⟦{overview}⟧",
            note=f"⟦{note}\n⟧" if is_wanted else "",
            tiny_note=say("note.tiny", text=inert(" ".join(passages[0].text.split()), 900)) if passages else "",
        )

    def _found(self, reach: InReach, state: AfterRecall, context: Context) -> list[Passage]:
        text = " ".join([state.own_words, *(each.text for each in context.incoming.shared)])
        deadline = context.deadline.within(context.deadline.remaining / 3)
        citations = self._words.citations([each.name for each in reach.entries])
        names = citations.documents_in(state.own_words)
        on_pages = reach.pages(
            citations.pages_in(state.own_words), [each for each in reach.entries if each.name in names or not names]
        )
        is_asked = reach.archive.words.asks(text) or bool(names)
        found = reach.search(text, reach.entries, deadline, is_asked=is_asked)
        earlier = state.situation.window[-1:]
        if earlier and is_asked and len(reach.archive.words.of_question(text)) < _WORDS_THAT_STAND_ALONE:
            with_that = reach.search(f"{text} {earlier[0].own_words}", reach.entries, deadline)  # "and for juniors?"
            found = [*found[: MOST_PASSAGES // 2], *with_that, *found]
        return list(dict.fromkeys([*on_pages, *found]))[: max(MOST_PASSAGES, len(on_pages) + 2)]


class Search(Arguments):
    query: str = Field(default="", max_length=500)
    document: str = Field(default="", max_length=100)
    page: int | None = Field(default=None, ge=0)


class LibraryTools(TypedToolset):
    for_every_persona = True

    def __init__(self, context: FeatureContext, libraries: Libraries) -> None:
        super().__init__(context.folders, "library", [TypedTool(TOOL, Search, self._search)])
        self._context = context
        self._libraries = libraries

    def tools(self, asker: Asker) -> Sequence[Tool]:
        return super().tools(asker) if asker.has_library else ()

    def _search(self, asker: Asker, given: Search) -> Outgoing:
        deadline = (asker.deadline or Deadline.after(_TOOL_SECONDS, self._context.clock)).within(_TOOL_SECONDS)
        reach = self._libraries.in_reach(asker.persona, asker.server, deadline)
        entries = named(given.document.strip("[]"), reach.entries) if given.document else reach.entries
        if not entries:
            raise InvalidArguments(f"document: choose from {', '.join(each.name for each in reach.entries)}.")
        if not (given.query or given.page or given.document):
            raise InvalidArguments("give a query or a page.")
        found = reach.pages([given.page], entries) if given.page else []
        if not (given.page and any(each.pages for each in entries)):
            found = reach.search(given.query or given.document, entries, deadline)
        passages = within(found, asker.context_tokens // _SHARE_FOR_PASSAGES)
        text = quoting(passages) or self._context.text(asker, "library.nothing_found")
        return Outgoing.saying(text, data={"sources": [each.source.to_dict() for each in passages]})


def within(passages: Sequence[Passage], tokens: int) -> list[Passage]:
    """The first of them, and one at least."""
    sizes = accumulate(estimate_tokens(quoting([each])) for each in passages)
    return list(passages[: max(sum(size <= tokens for size in sizes), 1)])


def quoting(passages: Sequence[Passage]) -> str:
    return "\n".join(quoted_file(each.source.citation, each.text) for each in passages).translate(NO_NOTE_MARKS)
