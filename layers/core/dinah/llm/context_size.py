"""How big a prompt a model at an endpoint takes: the configured budget, until the endpoint shows that it is less."""

import math

from dinah.core.clock import Clock
from dinah.llm.capabilities import TRIED_AGAIN_SECONDS

_SMALLEST_BUDGET = 512
_SMALLEST_CONTEXT = 2048
_SHARE_FOR_THE_ANSWER = 0.2
_STEP_DOWN = 0.7
_MOST_CHARACTERS_A_TOKEN = 6


class ContextSize:
    def __init__(self, configured: int, output_tokens: int, clock: Clock) -> None:
        self.configured = configured
        self._output_tokens = output_tokens
        self._clock = clock
        self._stated: int | None = None
        self._found: int | None = None
        self._fitting = configured
        self._found_until = -math.inf
        self._last_count = 0

    @property
    def tokens(self) -> int | None:
        """The whole context, answer included, if it is known."""
        return (self._found if self._is_current else None) or self._stated

    @property
    def budget(self) -> int:
        limits = [self._fitting] if self._is_current else []
        if tokens := self.tokens:
            limits.append(tokens - self._kept_for_answer(tokens))
        return min(self.configured, max(min(limits, default=self.configured), _SMALLEST_BUDGET))

    def output_cap(self, prompt_tokens: int) -> int:
        """Some servers refuse a prompt and a cap that together exceed the context."""
        if not (tokens := self.tokens):
            return self._output_tokens
        return min(self._output_tokens, max(tokens - prompt_tokens, self._kept_for_answer(tokens)))

    def state(self, tokens: int | None) -> None:
        """What the server says of itself. It holds until the server is asked again."""
        self._stated = tokens

    def overflowed(self, estimate: int, tokens: int | None) -> None:
        """A prompt of that estimated size did not fit. If the context is no news, then the estimate was low."""
        is_news = tokens is not None and tokens != self.tokens
        self._lower(self.configured if is_news else int(estimate * _STEP_DOWN), tokens or self.tokens)

    def counted(self, estimate: int, count: int) -> None:
        """Keeps room for the answer where this tokenizer needs more tokens than the estimate gives."""
        if (tokens := self.tokens) and count > max(estimate, tokens // 4):
            self._lower((tokens - self._kept_for_answer(tokens)) * estimate // count, tokens)

    def cut_to(self, count: int, text: str, *, drops_messages: bool) -> int | None:
        """The context that a server's count of a prompt gives away, if the server cut that prompt without a word."""
        is_surely_short = count < len(" ".join(text.split())) / _MOST_CHARACTERS_A_TOKEN
        has_stopped_growing, self._last_count = count == self._last_count, count
        round_size = math.ceil(count / 1024) * 1024
        if round_size >= _SMALLEST_CONTEXT and round_size - count <= 1 and (is_surely_short or has_stopped_growing):
            return round_size
        if drops_messages and is_surely_short:
            return self.tokens or max(1 << (count - 1).bit_length(), _SMALLEST_CONTEXT)
        return None

    @property
    def _is_current(self) -> bool:
        return self._clock.monotonic() < self._found_until

    def _kept_for_answer(self, tokens: int) -> int:
        return min(self._output_tokens, int(tokens * _SHARE_FOR_THE_ANSWER))

    def _lower(self, fitting: int, tokens: int | None) -> None:
        self._fitting = min(fitting, self._fitting if self._is_current else self.configured)
        self._found = tokens
        self._found_until = self._clock.monotonic() + TRIED_AGAIN_SECONDS
