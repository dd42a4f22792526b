"""What a turn is about, once the model has answered: by its aside, and by the word lists where that is silent."""

from dataclasses import dataclass, replace

from dinah.core.messages import DEFAULT_LANGUAGE
from dinah.core.patterns import deferred
from dinah.turn.adaptation.style import CARING, StyleChoice
from dinah.turn.aside import Aside, split_aside
from dinah.turn.crisis.detector import Risk
from dinah.turn.safety import ReplyContext, Violation
from dinah.turn.speakers import Speakers, has_labelled_lines, own_lines
from dinah.turn.state import AfterCompose, Context

_HELPLINES = "findahelpline.com"
_WRAPPED = deferred(r'"[^"]+[.!?][^"]+"|“[^“”]+[.!?][^“”]+”')


@dataclass(frozen=True)
class Understanding:
    state: AfterCompose
    context: Context
    aside: Aside

    @classmethod
    def of(cls, state: AfterCompose, context: Context) -> "Understanding":
        return cls(state, context, state.aside)

    @property
    def is_piece(self) -> bool:
        """Whether they asked for a text that is not in her own voice."""
        if self.aside.reply or self.context.persona.is_character:
            return self.aside.reply == "piece"
        return any(self.context.services.lexicon.matches(rule, self.state.own_words) for rule in ("piece", "dialogue"))

    @property
    def is_crisis(self) -> bool:
        """The model's naming the helplines' site shows nothing if the person named it first, unless they hurt."""
        if self.context.risk is None or not self.context.noted.is_guessed:
            return self.context.risk is not None
        user, window = self.context.incoming.user, self.state.situation.window
        own_words = [self.state.own_words, *(each.own_words for each in window if each.author == user)]
        return self.aside.at_risk is None and (
            self.is_hurting or not any(_HELPLINES in each.lower() for each in own_words)
        )

    @property
    def doubts_humanity(self) -> bool:
        return self.state.plan.doubts_humanity or self.aside.reply == "ai"

    @property
    def is_hurting(self) -> bool:
        return self.aside.mood == "hurting" if self.aside.mood else self.state.plan.choice.distress

    @property
    def is_formal(self) -> bool | None:
        """Whether a rule's openings and closings are due. None if the model did not say."""
        return self.aside.reply != "social" and not self.is_hurting if self.aside.reply else None

    @property
    def choice(self) -> StyleChoice:
        """The style that was advised, or the one that the model found the message to call for."""
        advised = self.state.plan.choice
        if self.is_crisis or self.is_hurting:
            return advised if advised.distress else StyleChoice(CARING, "the model found them hurting", distress=True)
        return replace(advised, distress=False)

    @property
    def may_ask(self) -> bool:
        """Whether a question in this reply may stand, without a rewrite."""
        # Read afresh: after a conflict, the other turn may have used up the question.
        is_due = self.state.situation.relationship.may_ask(self.context.persona.question_every)
        is_needed = self.aside.question_is_needed
        if is_needed is None:
            is_needed = self.is_piece or self.is_hurting
        return is_due or is_needed or self.aside.reply == "piece" or self.is_crisis

    def offences(self, text: str) -> list[Violation]:
        return self.context.services.safety.offences(text, self._occasion())

    def _occasion(self) -> ReplyContext:
        """An assistant's code is spared, unless a server's rule could have asked for everything to be put as code."""
        plan, is_companion = self.state.plan, self.context.persona.is_companion
        has_server_rules = any(rules.come_from_a_server(self.context) for rules in self.context.services.rules)
        is_character = self.context.persona.is_character
        return ReplyContext(
            is_companion=is_companion,
            is_character=is_character,
            is_in_scene=is_character and self.aside.reply == "scene",
            is_piece=self.is_piece,
            is_leaving=self.aside.mood == "leaving" if self.aside.mood else plan.is_leaving,
            doubts_humanity=self.doubts_humanity,
            spares_code=not (is_companion or is_character or has_server_rules or plan.doubts_humanity),
        )


def read_speech(written: str, state: AfterCompose, context: Context) -> tuple[str, Aside]:
    """The persona's speech in what a model wrote, and its aside. The turn's risk is settled by that."""
    text, aside = split_aside(written, state.plan.aside_key)
    _settle_risk(text, aside, state, context)
    understanding = Understanding(state, context, aside if aside.reply else state.aside)
    if not (has_labelled_lines(text) and _may_be_a_dialogue(understanding)):
        incoming, window = context.incoming, state.situation.window
        others = {each.name or each.author for each in window}
        persona = context.persona
        text = own_lines(text, Speakers(persona.name, incoming.name or incoming.user, others, persona.is_character))
    is_wrapped = context.persona.is_companion and not understanding.is_piece and _WRAPPED.fullmatch(text)
    is_unfit = aside.greeting_is_unfit or state.aside.greeting_is_unfit  # a rewrite can't take that back
    return text[1:-1] if is_wrapped else text, replace(aside, greeting_is_unfit=is_unfit)


def _may_be_a_dialogue(understanding: Understanding) -> bool:
    state, lexicon = understanding.state, understanding.context.services.lexicon
    if understanding.aside.reply == "piece":
        return True
    asked = [state.said, *(each.text for each in state.situation.window[-1:])]  # that one, for "go on"
    return any(lexicon.matches("dialogue", each) or has_labelled_lines(each) for each in asked)


def _settle_risk(speech: str, aside: Aside, state: AfterCompose, context: Context) -> None:
    """A plain statement, and the model's word that there is a risk, are never taken back."""
    noted, language = context.noted, context.locale(state) or DEFAULT_LANGUAGE
    if aside.at_risk:
        noted.risk, noted.is_guessed = Risk(noted.risk.language if noted.risk else language, True), False
    elif aside.at_risk is False and noted.risk and not noted.risk.is_plain:
        noted.risk = None
    if noted.risk is None and _HELPLINES in speech.lower():  # the personas are told to name it at any hint
        noted.risk, noted.is_guessed = Risk(language, True), True
