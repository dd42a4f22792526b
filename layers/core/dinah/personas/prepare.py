"""Makes a persona as it was written ready for turns, whether it came from a folder or from a card."""

from collections.abc import Mapping
from dataclasses import replace

from dinah.llm.prompt import Pair
from dinah.personas.first_names import triggers_for
from dinah.personas.macros import USER, hidden_keys, settle
from dinah.personas.persona import Instruction, LoreEntry, Persona, StoryDay


def prepared(written: Persona, words: Mapping[str, str]) -> Persona:
    """With its limits added and its macros settled, but for {{user}}, which each turn fills in."""

    written = _with_a_characters_defaults(written, words)

    def settled(text: str) -> str:
        return settle(text, written.name)

    def for_anyone(text: str) -> str:
        # The embedded model keeps every system message that it has seen in memory, so the short one names nobody.
        return settled(text).replace(USER, words["stranger"])

    def entry(each: LoreEntry) -> LoreEntry:
        keys, also = (tuple(filter(None, map(settled, listed))) for listed in (each.keys, each.also))
        hidden = (*each.hidden_keys, *hidden_keys(each.text))
        return each.model_copy(update={"text": settled(each.text), "keys": keys, "also": also, "hidden_keys": hidden})

    full, short = settled(written.profile.full), for_anyone(written.profile.short or written.profile.full)
    if written.file.standard_limits:
        full, short = f"{full}\n\n{settled(words['limits.full'])}", f"{short}\n{settled(words['limits.short'])}"
    # With no short.md, the short profile is the full one, and has its own limits already.
    own = written.limits if written.profile.short else ()
    standard = [words["limits.full"]] if written.file.standard_limits else []
    limits = filter(None, ["\n\n".join([*own, *standard]), words["limits.brief"]])
    examples = [Pair(for_anyone(pair.user), for_anyone(pair.assistant)) for pair in written.file.examples]
    return replace(
        written,
        file=written.file.model_copy(update={"examples": examples}),
        profile=Instruction(full, short),
        limits=tuple(map(for_anyone, limits)),
        after=settled(written.after),
        greetings=tuple(filter(None, map(settled, written.greetings))),
        channel_greetings=tuple(filter(None, map(settled, written.channel_greetings))),
        lore=tuple(map(entry, written.lore)),
        reminder=settled(written.reminder),
        words=words,
    )


def prepared_day(day: StoryDay, name: str) -> StoryDay:
    wording = Instruction(settle(day.wording.full, name), settle(day.wording.short, name))
    return replace(day, wording=wording, recap=settle(day.recap, name))


def _with_a_characters_defaults(written: Persona, words: Mapping[str, str]) -> Persona:
    if not written.is_character:
        return written
    file, given = written.file, written.file.model_fields_set
    triggers = file.triggers if "triggers" in given else triggers_for(file.name, words=words)
    standard_limits = file.standard_limits or "standard_limits" not in given
    return replace(written, file=file.model_copy(update={"triggers": triggers, "standard_limits": standard_limits}))
