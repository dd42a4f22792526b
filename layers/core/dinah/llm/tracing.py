"""LangSmith traces. They carry private chat, so they are off unless the settings switch them on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import langsmith

from dinah.core.settings import Settings
from dinah.llm.model import Completion, Message

_FLUSH_SECONDS = 3.0


class Tracer:
    def __init__(self, settings: Settings) -> None:
        self._project = settings.langsmith_project
        self._client = None
        if settings.langsmith_tracing and settings.langsmith_api_key:
            # Built by hand: the library reads only the environment, and the key may be in .env or SSM.
            self._client = langsmith.Client(
                api_url=settings.langsmith_endpoint,
                api_key=settings.langsmith_api_key.get_secret_value(),
                workspace_id=settings.langsmith_workspace_id,
                hide_inputs=settings.langsmith_hide_inputs,
                hide_outputs=settings.langsmith_hide_outputs,
            )

    @contextmanager
    def tracing(self) -> Iterator[None]:
        with langsmith.tracing_context(enabled=bool(self._client), client=self._client, project_name=self._project):
            yield

    def flush(self) -> None:
        """Traces upload in the background, and Lambda freezes when its handler returns."""
        if self._client:
            self._client.flush(timeout=_FLUSH_SECONDS)


@contextmanager
def traced_call(purpose: str, model: str) -> Iterator[Callable[[Completion], None]]:
    """A model call inside the trace that is running, if one is. Pass its completion to what this yields."""
    if langsmith.get_current_run_tree() is None:
        yield lambda _: None
        return
    with langsmith.trace(purpose, run_type="llm", metadata={"ls_model_name": model}) as run:

        def record(completion: Completion) -> None:
            used = completion.usage
            usage = {"input_tokens": used.input_tokens, "output_tokens": used.output_tokens}
            run.end(outputs={"role": "assistant", "content": completion.text, "usage_metadata": usage})

        yield record


def trace_prompt(messages: Sequence[Message]) -> None:
    if run := langsmith.get_current_run_tree():
        run.add_inputs({"messages": [{"role": each.role, "content": each.content} for each in messages]})
