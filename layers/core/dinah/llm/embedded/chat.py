"""The embedded chat model, on CTranslate2."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.settings import ModelOptions
from dinah.llm.embedded import llama
from dinah.llm.embedded.weights import CORES, converted_model
from dinah.llm.model import Completion, Message, Steering, Usage

# Only the fixed prefix is cached, so the rest of the budget is read again on every turn.
DEFAULT_CONTEXT_TOKENS = 1000
_MAX_OUTPUT_TOKENS = 120
_TOKENS_PER_SENTENCE = 3  # at the least: left alone, it stops after one sentence
_ECHO_TOKENS, _ECHO_OPENING_TOKENS, _ECHO_REPLIES = 5, 3, 8
_ENOUGH_TOKENS = 40  # past this, the next sentence end is the last
_SENTENCE_END = re.compile(r"(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)(?<!\d)[.!?…]+[\"”')]*(?=\s)|[。！？؟]")
_QUESTION_MARK = re.compile(r"[?？؟]")
_STATEMENT = "I"


class EmbeddedChat:
    follows_notes = False
    calls_tools = False
    is_on_one_machine = True

    def __init__(self, name: str, cache: Path, options: ModelOptions) -> None:
        folder = converted_model(
            name, setting="DINAH_LOCAL_MODEL", cache=cache, files=llama.FILES, convert=llama.convert
        )
        traits = llama.read_traits(folder)
        self.name = name
        self.context_tokens = min(
            options.context_tokens or DEFAULT_CONTEXT_TOKENS, traits["positions"] - _MAX_OUTPUT_TOKENS
        )
        self._temperature = 0.4 if options.temperature is None else options.temperature
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a typed "<|im_end|>" is text, not a mark
        self._generator = ctranslate2.Generator(str(folder), compute_type=traits["compute_type"], intra_threads=CORES)
        self._lock = threading.Lock()
        self._cached_prefixes: set[tuple[str, ...]] = set()

    def count_tokens(self, text: str) -> int:
        return len(self._tokens(text))

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        prefix = self._chat_ml([message for message in messages if message.fixed])
        rest = self._chat_ml([message for message in messages if not message.fixed])
        rest += [llama.TURN_START, *self._tokens(f"assistant\n{steering.lead}")]
        if not self._lock.acquire(timeout=deadline.remaining):
            raise ModelError(ModelFailure.TIMEOUT)
        try:
            banned = self._echoes(messages)
            text, written, finished = self._generate(prefix, rest, banned, deadline, steering)
            if not text:  # it began with a question that it may not ask, so it is started on a statement
                start = f" {_STATEMENT}" if steering.lead else _STATEMENT
                text, more, finished = self._generate(
                    prefix, rest + self._tokens(start), banned + self._question_marks, deadline, steering
                )
                text, written = start + text, written + more
            cached = len(prefix) if tuple(prefix) in self._cached_prefixes else 0
            self._cached_prefixes.add(tuple(prefix))
        finally:
            self._lock.release()
        usage = Usage(input_tokens=len(prefix) + len(rest), output_tokens=written, cached_tokens=cached)
        return Completion(steering.lead + text, usage, "stop" if finished else "length")

    def _generate(
        self, prefix: list[str], rest: list[str], banned: list[list[str]], deadline: Deadline, steering: Steering
    ) -> tuple[str, int, bool]:
        """The text, its length in tokens, and whether it ends where a sentence does. It stops at a question."""
        ids: list[int] = []
        sentences, counts_questions = steering.sentences, steering.questions is not None

        def has_enough(step: Any) -> bool:
            ids.append(step.token_id)
            so_far = self._tokenizer.decode(ids)
            if counts_questions and _QUESTION_MARK.search(so_far):
                return True
            ends = len(_SENTENCE_END.findall(so_far))
            wanted = 1 if len(ids) > _ENOUGH_TOKENS else sentences
            return not deadline.remaining or bool(sentences and wanted and ends >= wanted)

        self._generator.generate_batch(
            [rest],
            static_prompt=prefix or None,
            include_prompt_in_result=False,
            max_length=_MAX_OUTPUT_TOKENS,
            min_length=_TOKENS_PER_SENTENCE * (sentences or 0) + 1,
            sampling_topk=10 if self._temperature else 1,
            sampling_temperature=self._temperature or 1,
            suppress_sequences=banned,
            callback=has_enough,
        )
        text: str = self._tokenizer.decode(ids)
        if counts_questions and (mark := _QUESTION_MARK.search(text)):
            before = [end.end() for end in _SENTENCE_END.finditer(text, 0, mark.start())]
            return text[: mark.end() if steering.questions else max(before, default=0)], len(ids), True
        if ids[-1] == self._tokenizer.token_to_id(llama.TURN_END):
            return text, len(ids), True
        if ends := list(_SENTENCE_END.finditer(text)):
            return text[: ends[-1].end()], len(ids), True
        if not deadline.remaining:
            raise ModelError(ModelFailure.TIMEOUT)
        return text, len(ids), False

    @cached_property
    def _question_marks(self) -> list[list[str]]:
        return [[token] for token in self._tokenizer.get_vocab() if "?" in token]

    def _echoes(self, messages: Sequence[Message]) -> list[list[str]]:
        """Runs of tokens from its last replies. Unless they are banned, it soon says one thing on every turn."""
        replies = [self._tokens(each.content) for each in messages if each.role == "assistant"][-_ECHO_REPLIES:]
        runs = [
            reply[start : start + _ECHO_TOKENS] for reply in replies for start in range(len(reply) - _ECHO_TOKENS + 1)
        ]
        return runs + [reply[:_ECHO_OPENING_TOKENS] for reply in replies[-2:] if len(reply) >= _ECHO_OPENING_TOKENS]

    def _chat_ml(self, messages: Sequence[Message]) -> list[str]:
        tokens: list[str] = []
        for message in messages:
            turn = self._tokens(f"{message.role}\n{message.content}")
            tokens += [llama.TURN_START, *turn, llama.TURN_END, *self._tokens("\n")]
        return tokens

    def _tokens(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)
