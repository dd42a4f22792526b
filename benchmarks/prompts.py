"""Over the simulated month: how much of each prompt a cache could supply, and the tokens that a reply takes."""

import json
import os.path
import statistics
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from itertools import pairwise
from random import Random
from typing import Any

from benchmarks.hosted import EMBEDDER, Hosted
from benchmarks.measuring import print_table, print_target
from benchmarks.past import kept_settings
from dinah.core.settings import ModelOptions, Settings
from dinah.evaluation.month import play, script
from dinah.llm.embedded.chat import EmbeddedChat
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine
from tests.support.isolation import isolate_environment
from tests.support.processes import ROOT

DAYS = 30
TARGET = 0.9
_TOKENS_A_MESSAGE = 4


def pieces(request: dict[str, Any]) -> list[str]:
    """In the order in which a provider reads them."""
    tools = [json.dumps(request["tools"])] if "tools" in request else []
    return tools + [f"{each['role']}\n{each['content']}\n" for each in request["messages"]]


def repeated_shares(requests: Sequence[dict[str, Any]]) -> list[float]:
    """For each request, the share of its bytes that start the one before it too. The first has none."""
    prompts = [b"", *("".join(pieces(each)).encode() for each in requests)]
    return [len(os.path.commonprefix([before, now])) / len(now) for before, now in pairwise(prompts)]  # noqa: RUF071


def play_month(persona: str, hosted: Hosted) -> None:
    with tempfile.TemporaryDirectory() as home:
        lambdas = {"DINAH_EMBEDDING_MODEL": EMBEDDER, "DINAH_LOCAL_RERANK_MODEL": "none"}
        settings = Settings.parse({"DINAH_HOME": home} | hosted.settings | lambdas)
        with closing(LocalChat(LocalEngine(settings, random=Random(0)), persona)) as chat:
            for played in play(chat, script(chat, DAYS)):
                if error := played.outcome.outgoing.reply.error:
                    raise RuntimeError(error)


def _row(persona: str, hosted: Hosted, count: Callable[[str], int]) -> list[str]:
    def tokens(request: dict[str, Any]) -> int:
        return sum(count(piece) + _TOKENS_A_MESSAGE for piece in pieces(request))

    replies, prompts = len(hosted.chats), [tokens(each) for each in hosted.chats]
    return [
        persona.capitalize(),
        f"{statistics.mean(prompts):,.0f}",
        f"{prompts[-1]:,}",
        f"{statistics.mean(repeated_shares(hosted.chats)):.1%}",
        f"{sum(map(tokens, hosted.reflections)) / replies:,.0f}",
        f"{sum(count(text) for texts in hosted.embedded for text in texts) / replies:,.0f}",
        f"{sum(map(count, hosted.written)) / replies:,.0f}",
    ]


def main() -> None:
    isolate_environment()
    defaults = Settings.parse(kept_settings())
    count = cache(EmbeddedChat(defaults.local_model, defaults.model_cache, ModelOptions()).count_tokens)
    rows, shares = [], {}
    for persona in sorted(page.parent.name for page in (ROOT / "prompts/personas").glob("*/persona.toml")):
        with Hosted() as hosted:
            play_month(persona, hosted)
        rows.append(_row(persona, hosted, count))
        shares[persona] = statistics.mean(repeated_shares(hosted.chats))
    print_table(
        f"Tokens for each reply over {DAYS} days, by the embedded model's tokenizer",
        ["Persona", "Prompt, mean", "Prompt, last", "Repeated prefix", "Reflection, in", "Embedded", "Out (scripted)"],
        rows,
    )
    print_target(
        f"Agatha's repeated prefix, at least {TARGET:.0%}", f"{shares['agatha']:.1%}", met=shares["agatha"] >= TARGET
    )


if __name__ == "__main__":
    main()
