"""The caps on a deep turn's calls and tokens. Each attempt is booked first, and counts unless the provider is busy."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.settings import Settings
from dinah.features.think.tree import Cap
from dinah.llm.caller import Answer, Caller
from dinah.llm.chat_models import options_for
from dinah.llm.failures import billed
from dinah.llm.model import ChatModel, Completion, Message, Steering
from dinah.llm.prompt import TOKENS_PER_MESSAGE, Prompt

_PERHAPS_BILLED = (ModelFailure.TIMEOUT, ModelFailure.BROKEN)


class CapReached(ModelError):
    def __init__(self, cap: Cap) -> None:
        super().__init__(ModelFailure.CUT_SHORT)
        self.cap = cap


class _NotBooked(Exception):
    """Not a ModelError, so that the caller neither meters it as a call nor tries the fallback."""


@dataclass(frozen=True)
class Share:
    """How far a part of the turn may take the totals, and how big a prompt it may send."""

    calls: int
    tokens: int
    context_tokens: int


class Allowance:
    def __init__(self) -> None:
        self.calls = 0
        self.tokens = 0
        self._lock = threading.Lock()

    def book(self, most_tokens: int, share: Share) -> None:
        with self._lock:
            if self.calls >= share.calls:
                raise _NotBooked("calls")
            if self.tokens + most_tokens > share.tokens:
                raise _NotBooked("tokens")
            self.calls += 1
            self.tokens += most_tokens

    def settle(self, booked: int, used: int) -> None:
        with self._lock:
            self.tokens += used - booked

    def give_back_call(self) -> None:
        with self._lock:
            self.calls -= 1


class CappedCaller(Caller):
    """The usual caller, with its meter, retries and fallback, held to a share of an allowance."""

    def __init__(self, caller: Caller, settings: Settings, allowance: Allowance, share: Share) -> None:
        vars(self).update(vars(caller))
        self._settings = settings
        self._allowance = allowance
        self._share = share

    def chat(
        self,
        purpose: str,
        models: Sequence[ChatModel],
        forms: Sequence[Prompt],
        deadline: Deadline,
        *,
        is_urgent: bool = False,
    ) -> Answer:
        capped = [
            _CappedModel(each, output_tokens(each, self._settings), self._allowance, self._share) for each in models
        ]
        try:
            return super().chat(purpose, capped, forms, deadline, is_urgent=is_urgent)
        except _NotBooked as refusal:
            raise CapReached(refusal.args[0]) from None


def output_tokens(model: ChatModel, settings: Settings) -> int:
    return options_for(model.name, settings).output_tokens


class _CappedModel:
    def __init__(self, model: ChatModel, most_output: int, allowance: Allowance, share: Share) -> None:
        self.name = model.name
        self.follows_notes = model.follows_notes
        self.is_on_one_machine = model.is_on_one_machine
        self._model = model
        self._most_output = most_output
        self._allowance = allowance
        self._share = share

    @property
    def context_tokens(self) -> int:
        return min(self._model.context_tokens, self._share.context_tokens)

    @property
    def calls_tools(self) -> bool:
        return self._model.calls_tools

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        texts = [*(message.content for message in messages), steering.lead, json.dumps(steering.tools)]
        prompt_tokens = sum(self.count_tokens(text) + TOKENS_PER_MESSAGE for text in texts)
        booked = prompt_tokens + self._most_output
        self._allowance.book(booked, self._share)
        try:
            completion = self._model.complete(messages, deadline, steering)
        except ModelError as error:
            if error.failure is ModelFailure.BUSY:
                self._allowance.give_back_call()
            if error.failure not in _PERHAPS_BILLED:
                self._allowance.settle(booked, billed(error).input_tokens + billed(error).output_tokens)
            raise
        reported = completion.usage.input_tokens + completion.usage.output_tokens
        self._allowance.settle(booked, reported or prompt_tokens + self.count_tokens(completion.text))
        return completion
