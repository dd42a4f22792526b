"""A chat model at an OpenAI-compatible endpoint. It starts from what is known of the provider, and learns the rest."""

import json
import logging
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure, loggable
from dinah.core.settings import ModelOptions
from dinah.llm import chat_api, responses_api
from dinah.llm.capabilities import TRIED_AGAIN_SECONDS, Capability, MissingCapabilities
from dinah.llm.chat_api import Json
from dinah.llm.context_size import ContextSize
from dinah.llm.endpoint import Endpoint
from dinah.llm.failures import EndpointError, NotSent, RefitPrompt
from dinah.llm.model import Completion, Message, Steering, estimate_tokens
from dinah.llm.own_servers import Abilities, ask_abilities
from dinah.llm.prompt import TOKENS_PER_MESSAGE
from dinah.llm.providers import BREAKPOINT, OLLAMA_FINGERPRINT, RejectedPart, cache_mark

log = logging.getLogger(__name__)

DEFAULT_CONTEXT_TOKENS = 32_000
_OTHER_CAP_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass(frozen=True)
class _Dialect:
    """How a request is put."""

    cap_field: str
    cache_mark: Json | None
    sends_reasoning_back: bool
    tools_by: Literal["chat", "no_effort", "responses"] = "chat"
    responses_only: bool = False


class EndpointChat:
    follows_notes = True

    def __init__(
        self, endpoint: Endpoint, name: str, options: ModelOptions, missing_capabilities: MissingCapabilities
    ) -> None:
        self.name = name
        self._endpoint, self._options, self._missing = endpoint, options, missing_capabilities
        self._size = ContextSize(
            options.context_tokens or DEFAULT_CONTEXT_TOKENS, options.output_tokens, missing_capabilities.clock
        )
        provider = endpoint.provider
        usual_mark = cache_mark(name) if provider.takes_cache_marks else None
        mark = {None: usual_mark, True: usual_mark or BREAKPOINT, False: None}[options.cache_breakpoints]
        self._dialect = _Dialect(options.cap_field or provider.cap_field, mark, provider.wants_reasoning_back)
        self._abilities = Abilities()
        self._ask_server_at = math.inf if provider.is_hosted else -math.inf
        self._asking_server = threading.Lock()
        self.is_on_one_machine = not provider.is_hosted  # until it has been asked

    @property
    def context_tokens(self) -> int:
        return self._size.budget

    @property
    def calls_tools(self) -> bool:
        return self._options.tools and not self._missing.holds(Capability.TOOLS, self.name)

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def complete(self, messages: Sequence[Message], deadline: Deadline, steering: Steering) -> Completion:
        tools = steering.tools
        estimate = sum(estimate_tokens(each.content) + TOKENS_PER_MESSAGE for each in messages)
        estimate += estimate_tokens(json.dumps(tools)) if tools else 0
        self._ask_server(deadline)
        if tools and not self._abilities.tools:
            self._missing.note(Capability.TOOLS, self.name)
            raise NotSent(ModelError(ModelFailure.UNSUPPORTED))
        if estimate > self._size.budget * 1.02:  # it was fitted before the server was asked
            raise NotSent(ModelError(ModelFailure.TOO_LONG))
        try:
            completion, fingerprint = self._send(chat_api.wire_messages(messages), tools, estimate, deadline)
            self._check_count(messages, estimate, completion, is_ollama=fingerprint == OLLAMA_FINGERPRINT)
        except EndpointError as error:
            if error.failure is ModelFailure.TOO_LONG:
                self._size.overflowed(estimate, error.context_tokens)
                self._note_size()
            elif tools and error.objection is RejectedPart.TOOLS:
                self._missing.note(Capability.TOOLS, self.name)
            else:
                raise
            raise RefitPrompt(error) from None
        return completion

    def look(self, question: str, picture_url: str, deadline: Deadline) -> Completion:
        """One attempt. Raises ModelError."""
        self._ask_server(deadline)
        if not self._abilities.pictures:  # Ollama would leave the picture out, and the model would make one up
            raise ModelError(ModelFailure.UNSUPPORTED)
        content = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": picture_url}}]
        return self._send([{"role": "user", "content": content}], (), self._size.budget, deadline)[0]

    def _ask_server(self, deadline: Deadline) -> None:
        now = self._missing.clock.monotonic()
        if now < self._ask_server_at or not self._asking_server.acquire(timeout=deadline.remaining):
            return
        try:
            if now >= self._ask_server_at:
                found = ask_abilities(self._endpoint, self.name, deadline)
                self._ask_server_at = now + TRIED_AGAIN_SECONDS
                self._abilities, self.is_on_one_machine = found or Abilities(), found is not None
                self._size.state(self._abilities.context_tokens)
                self._note_size()
        except ModelError as error:  # the call itself will say what is wrong
            log.info("server not asked", extra=loggable(error))
        finally:
            self._asking_server.release()

    def _note_size(self) -> None:
        size = self._size.tokens or self._size.budget
        if size < self._size.configured:
            self._missing.note(Capability.CONTEXT, self.name, f"{size:,}")

    def _check_count(self, messages: Sequence[Message], estimate: int, answer: Completion, *, is_ollama: bool) -> None:
        """An answer to a prompt that the server has cut is paid for, and not used."""
        count, text = answer.usage.input_tokens, "\n".join(each.content for each in messages)
        if self._endpoint.provider.is_hosted or not count:
            return
        if tokens := self._size.cut_to(count, text, drops_messages=is_ollama):
            error = EndpointError(ModelFailure.TOO_LONG)
            error.context_tokens, error.usage = tokens, answer.usage
            raise error
        self._size.counted(estimate, count)

    def _send(
        self, messages: list[Json], tools: Sequence[Json], estimate: int, deadline: Deadline
    ) -> tuple[Completion, object]:
        """Puts the request another way for as long as the endpoint objects. What worked is kept."""
        usual = self._dialect
        first = replace(usual, cache_mark=None) if self._missing.holds(Capability.CACHE, self.name) else usual
        tried = [first]
        while True:
            try:
                completion, fingerprint = self._request(tried[-1], messages, tools, estimate, deadline)
                break
            except EndpointError as error:
                if (other := _after(error, tried[-1], has_tools=bool(tools))) in tried:
                    raise
                log.info("request put another way", extra={"model": self.name} | loggable(error))
                tried.append(other)
        if first.cache_mark and not tried[-1].cache_mark:
            self._missing.note(Capability.CACHE, self.name)
        # A model that bills for writing to its cache reads it only at marks.
        needs_marks = completion.usage.cache_write_tokens and self._options.cache_breakpoints is None
        mark = usual.cache_mark or (BREAKPOINT if needs_marks else None)
        if len(tried) > 1 or mark != usual.cache_mark:
            self._dialect = replace(tried[-1], cache_mark=mark)
        return completion, fingerprint

    def _request(
        self, dialect: _Dialect, messages: list[Json], tools: Sequence[Json], estimate: int, deadline: Deadline
    ) -> tuple[Completion, object]:
        if dialect.cache_mark:
            messages = chat_api.with_cache_marks(messages, dialect.cache_mark)
        if tools and dialect.sends_reasoning_back:
            messages = chat_api.with_reasoning_field(messages)
        request: Json = {"messages": messages, dialect.cap_field: self._size.output_cap(estimate)}
        if tools:
            request["tools"] = tools
        if self._options.temperature is not None:
            request["temperature"] = self._options.temperature
        request |= self._options.extra_body
        if tools and dialect.tools_by == "no_effort" and not dialect.responses_only:
            request["reasoning_effort"] = "none"
        # As `extra_body` it goes as it is. As arguments, the SDK would walk through every message's types.
        if dialect.responses_only or (tools and dialect.tools_by == "responses"):
            body, read = self._ask_responses(request, dialect, deadline), responses_api.read_response
        else:
            read = chat_api.read_completion
            body = self._endpoint.request(
                lambda api: api.chat.completions.create(model=self.name, messages=(), extra_body=request), deadline
            )
        broken = EndpointError(ModelFailure.BROKEN)
        try:
            broken.usage = chat_api.read_usage(body)
            return read(body), body.get("system_fingerprint")
        except EndpointError as error:
            error.usage = broken.usage
            raise
        except (AttributeError, LookupError, TypeError, ValueError):
            raise broken from None

    def _ask_responses(self, chat: Json, dialect: _Dialect, deadline: Deadline) -> Json:
        request = responses_api.as_responses_request(chat)
        try:
            return self._endpoint.request(
                lambda api: api.responses.create(model=self.name, extra_body=request), deadline
            )
        except EndpointError as error:
            if error.status not in (404, 405) or error.code == "model_not_found" or dialect.responses_only:
                raise
        no_way = EndpointError(ModelFailure.UNSUPPORTED)  # a gateway that has no such API
        no_way.objection = RejectedPart.TOOLS
        raise no_way


def _after(error: EndpointError, dialect: _Dialect, *, has_tools: bool) -> _Dialect:
    """The next way to put a request that met this error, or the same way if no other would help."""
    is_unexplained = error.failure is ModelFailure.BAD_REQUEST and error.objection is None
    match error.objection:
        case RejectedPart.CAP_FIELD:
            return replace(dialect, cap_field=_OTHER_CAP_FIELD[dialect.cap_field])
        case RejectedPart.MISSING_REASONING:
            return replace(dialect, sends_reasoning_back=True)
        case RejectedPart.EFFORT if has_tools:
            return replace(dialect, tools_by="no_effort" if dialect.tools_by == "chat" else "responses")
        case RejectedPart.CHAT_API:
            return replace(dialect, tools_by="responses") if has_tools else replace(dialect, responses_only=True)
        case RejectedPart.TOOLS if dialect.tools_by == "no_effort":
            return replace(dialect, tools_by="responses")
    if error.objection is RejectedPart.CACHE_MARK or (is_unexplained and dialect.cache_mark):
        return replace(dialect, cache_mark=None)
    return dialect
