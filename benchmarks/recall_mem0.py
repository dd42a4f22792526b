"""Mem0's side of benchmarks.recall. It runs in an environment of its own: a task in, the answers out, as JSON."""

import importlib
import json
import os
import sys
import tempfile
import time


def main() -> None:
    task = json.load(sys.stdin)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=home)  # it reads them on import
        store = {"path": f"{home}/vectors", "embedding_model_dims": 384}
        memory = importlib.import_module("mem0").Memory.from_config(
            {
                "embedder": {"provider": "openai", "config": task["embedder"]},
                "llm": {"provider": "openai", "config": task["embedder"]},  # it must have one, and never calls it
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": f"{home}/history.db",
            }
        )
        for name, text in task["turns"].items():
            memory.add(text, user_id="context", metadata={"turn": name}, infer=False)
        answers = []
        for question in task["questions"]:
            started = time.perf_counter()
            found = memory.search(question, top_k=task["limit"], filters={"user_id": "context"})["results"]
            answers.append(([each["metadata"]["turn"] for each in found], time.perf_counter() - started))
        memory.vector_store.client.close()
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
