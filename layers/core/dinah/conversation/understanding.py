"""What a turn is about, once the model has answered: by its aside, and by the word lists where that is silent."""

from dataclasses import dataclass, replace

import regex

from dinah.conversation.adaptation.strategy import CARING, Choice
from dinah.conversation.aside import Aside, split_aside
from dinah.conversation.crisis.detector import Risk
from dinah.conversation.safety import Occasion
from dinah.conversation.speakers import Speakers, has_labelled_lines, own_lines
from dinah.conversation.state import Context, State, ready
from dinah.domain.messages import DEFAULT_LANGUAGE

_HELPLINES = "findahelpline.com"
_WRAPPED = regex.compile(r'"[^"]+[.!?][^"]+"|“[^“”]+[.!?][^“”]+”')


@dataclass(frozen=True)
class Understanding:
    state: State
    context: Context
    aside: Aside

    @classmethod
    def of(cls, state: State, context: Context) -> "Understanding":
        return cls(state, context, state.aside)

    @property
    def is_piece(self) -> bool:
        """Whether they asked for a text that is not in her own voice."""
        if self.aside.reply:
            return self.aside.reply == "piece"
        return any(self.context.services.lexicon.matches(rule, self.state.own_words) for rule in ("piece", "dialogue"))

    @property
    def is_crisis(self) -> bool:
        """The model's naming the helplines' site shows nothing if the person named it first, unless they hurt."""
        if self.context.risk is None or not self.context.is_risk_guessed:
            return self.context.risk is not None
        user, window = self.context.request.user, ready(self.state.situation).window
        own_words = [self.state.own_words, *(each.own_words for each in window if each.author == user)]
        return self.aside.at_risk is None and (
            self.is_hurting or not any(_HELPLINES in each.lower() for each in own_words)
        )

    @property
    def is_hurting(self) -> bool:
        return self.aside.mood == "hurting" if self.aside.mood else ready(self.state.plan).choice.distress

    @property
    def is_formal(self) -> bool | None:
        """Whether a culture's openings and closings are due. None if the model did not say."""
        return self.aside.reply != "social" and not self.is_hurting if self.aside.reply else None

    @property
    def choice(self) -> Choice:
        """The manner that was advised, or the one that the model found the message to call for."""
        advised = ready(self.state.plan).choice
        if self.is_crisis or self.is_hurting:
            return advised if advised.distress else Choice(CARING, "the model found them hurting", distress=True)
        return replace(advised, distress=False)

    @property
    def may_ask(self) -> bool:
        """Whether a question in this reply may stand, without a rewrite."""
        # Read afresh: after a conflict, the other turn may have used up the question.
        is_due = ready(self.state.situation).relationship.may_ask(self.context.persona.question_every)
        is_needed = self.aside.question_is_needed
        if is_needed is None:
            is_needed = self.is_piece or self.is_hurting
        return is_due or is_needed or self.aside.reply == "piece" or self.is_crisis

    def occasion(self, *, has_server_rules: bool) -> Occasion:
        """An assistant's code is spared, unless a server's rule could have asked for everything to be put as code."""
        plan, is_companion = ready(self.state.plan), self.context.persona.is_companion
        return Occasion(
            is_companion=is_companion,
            is_piece=self.is_piece,
            is_leaving=self.aside.mood == "leaving" if self.aside.mood else plan.is_leaving,
            doubts_humanity=plan.doubts_humanity,
            spares_code=not (is_companion or has_server_rules or plan.doubts_humanity),
        )


def hear(written: str, state: State, context: Context) -> tuple[str, Aside]:
    """The persona's speech in what a model wrote, and its aside. The turn's risk is settled by that."""
    text, aside = split_aside(written, ready(state.plan).aside_key)
    _settle_risk(text, aside, state, context)
    understanding = Understanding(state, context, aside if aside.reply else state.aside)
    if not (has_labelled_lines(text) and _may_be_a_dialogue(understanding)):
        request, window = context.request, ready(state.situation).window
        others = {each.name or each.author for each in window}
        text = own_lines(text, Speakers(context.persona.name, request.origin.name or request.user, others))
    is_wrapped = context.persona.is_companion and not understanding.is_piece and _WRAPPED.fullmatch(text)
    return text[1:-1] if is_wrapped else text, aside


def _may_be_a_dialogue(understanding: Understanding) -> bool:
    state, lexicon = understanding.state, understanding.context.services.lexicon
    if understanding.aside.reply == "piece":
        return True
    asked = [state.said, *(each.text for each in ready(state.situation).window[-1:])]  # that one, for "go on"
    return any(lexicon.matches("dialogue", each) or has_labelled_lines(each) for each in asked)


def _settle_risk(speech: str, aside: Aside, state: State, context: Context) -> None:
    """A plain statement, and the model's word that there is a risk, are never taken back."""
    language = state.language or context.request.origin.locale or DEFAULT_LANGUAGE
    if aside.at_risk:
        context.risk, context.is_risk_guessed = Risk(context.risk.language if context.risk else language, True), False
    elif aside.at_risk is False and context.risk and not context.risk.is_plain:
        context.risk = None
    if context.risk is None and _HELPLINES in speech.lower():  # the personas are told to name it at any hint
        context.risk, context.is_risk_guessed = Risk(language, True), True
