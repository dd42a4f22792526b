"""The connection to an OpenAI-compatible endpoint."""

import json
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import httpx2
import openai
from openai._client import OpenAIWithStreamedResponse
from pydantic import SecretStr

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.core.tls import tls_context
from dinah.core.waiting import waiting
from dinah.llm.failures import named_failure, raise_if_failed
from dinah.llm.providers import OPENAI_URL, provider_at

MAX_ANSWER_BYTES = 8_000_000  # a batch of the widest embeddings, indented as OpenAI sends them, is about half


class Endpoint:
    def __init__(self, base_url: str | None, api_key: SecretStr | None) -> None:
        self.base_url = base_url or OPENAI_URL
        self.provider = provider_at(self.base_url)
        # Both are always passed, or the SDK would read the environment and send one endpoint's key to another.
        key = api_key.get_secret_value() if api_key else "no-key"
        http = openai.DefaultHttpxClient(verify=tls_context())
        self._client = openai.OpenAI(base_url=self.base_url, api_key=key, max_retries=0, http_client=http)
        weakref.finalize(self, self._client.close)

    def request(
        self,
        send: Callable[[OpenAIWithStreamedResponse], AbstractContextManager[openai.APIResponse[Any]]],
        deadline: Deadline,
    ) -> dict[str, Any]:
        """The JSON answer to one request. Raises ModelError."""
        try:
            api = self._client.with_options(timeout=deadline.remaining).with_streaming_response
            with waiting(), send(api) as response:
                body = _read_json(response, deadline)
        except openai.APIStatusError as error:
            raise named_failure(error.status_code, error.body, error.response.headers) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise ModelError(ModelFailure.TIMEOUT) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise ModelError(ModelFailure.UNAVAILABLE) from None
        raise_if_failed(body)
        return body

    def ask_server(self, path: str, deadline: Deadline, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """From the server's own API, which lies beside /v1. Empty if it has no such thing. Raises ModelError."""
        url, client = self.base_url.removesuffix("/v1") + path, self._client.with_options(timeout=deadline.remaining)
        try:
            answer = client.post(url, cast_to=object, body=body) if body else client.get(url, cast_to=object)
        except (openai.APIStatusError, ValueError):
            return {}
        except openai.APIConnectionError:
            raise ModelError(ModelFailure.UNAVAILABLE) from None
        return answer if isinstance(answer, dict) else {}


def _read_json(response: openai.APIResponse[Any], deadline: Deadline) -> dict[str, Any]:
    # The SDK's timeout is per read, so a server that sends keep-alive blanks would never meet it.
    raw = bytearray()
    for chunk in response.iter_bytes():
        raw += chunk
        if not deadline.remaining:
            raise ModelError(ModelFailure.TIMEOUT)
        if len(raw) > MAX_ANSWER_BYTES:
            raise ModelError(ModelFailure.BROKEN)
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise ModelError(ModelFailure.BROKEN)
    return body
