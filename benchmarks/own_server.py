"""Agatha against each real Ollama or llama.cpp in DINAH_BENCH_SERVER: whether a prompt fits, and what it holds."""

import json
import logging
import os
import tempfile
from contextlib import closing

from benchmarks.measuring import print_table
from dinah.core.settings import Settings
from dinah.core.turns import Turn
from dinah.runtime.companion import LocalChat
from dinah.runtime.local import LocalEngine

TURNS = 12
_FILLER = "I spent the afternoon at the allotment, tying up the beans and arguing with a neighbour about slugs. " * 9
_MUST_HOLD = ("You are Agatha", "never say that you are human", "findahelpline.com")


class _Calls(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.counts: list[int] = []

    def emit(self, record: logging.LogRecord) -> None:
        if vars(record).get("purpose") == "reply":
            self.counts.append(vars(record)["input_tokens"])


def _talk_to(server: str, calls: _Calls) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as home:
        given = {"OPENAI_BASE_URL": server, "DINAH_MODEL": os.environ["DINAH_BENCH_MODEL"]}
        given |= {"DINAH_HOME": home, "DINAH_MODEL_TIMEOUT": "300", "DINAH_EMBEDDING_MODEL": "none"}
        one_sentence = {"extra_body": {"stop": ["."]}}  # a tiny model rambles for minutes
        given |= {"DINAH_MODEL_OPTIONS": json.dumps({given["DINAH_MODEL"]: one_sentence})}
        with closing(LocalChat(LocalEngine(Settings.parse(given)), "agatha")) as chat:
            for turn in range(1, TURNS + 1):
                calls.counts.clear()
                outcome = chat.answer(Turn(text=(text := f"{_FILLER}That was day {turn}.")))
                if not (outcome.state and (fitted := outcome.state.answer.fitted)):
                    rows.append(
                        [str(turn), "", ", ".join(map(str, calls.counts)), "", str(outcome.outgoing.reply.error)]
                    )
                    continue
                prompt = "\n".join(each.content for each in fitted.messages)
                holds = "yes" if all(words in prompt for words in (*_MUST_HOLD, text)) else "NO"
                rows.append(
                    [str(turn), str(fitted.tokens), ", ".join(map(str, calls.counts)), fitted.prompt.form, holds]
                )
            alerts = chat.alerts()
    columns = ["Turn", "Estimated", "Counted by the server", "Form", "Holds her name, limits and the message"]
    print_table(f"Tokens in each prompt to {server}, whose own log says whether it cut one", columns, rows)
    print(*alerts, sep="\n")


def main() -> None:
    if not (servers := os.environ.get("DINAH_BENCH_SERVER", "").split()) or not os.environ.get("DINAH_BENCH_MODEL"):
        print("A small context is not measured: set DINAH_BENCH_SERVER and DINAH_BENCH_MODEL.")
        return
    logging.getLogger("dinah.llm.meter").addHandler(calls := _Calls())
    logging.getLogger("dinah.llm.meter").setLevel(logging.INFO)
    for server in servers:
        _talk_to(server, calls)


if __name__ == "__main__":
    main()
