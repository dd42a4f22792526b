"""Refits what ships in prompts/crisis/ to the examples there: python -m benchmarks.crisis_fit"""

import json
from dataclasses import asdict

from dinah.core.clock import Clock, Deadline
from dinah.core.settings import Settings
from dinah.llm.embedded.embedder import EmbeddedEmbedder
from dinah.llm.retrieval import unit
from dinah.turn.crisis.embedding_scorer import fit_probe
from dinah.turn.crisis.examples import digest_of, folder, read_examples
from dinah.turn.crisis.word_scorer import fit_word_scorer


def main() -> None:
    examples, settings = read_examples(), Settings.parse({})
    embedder = EmbeddedEmbedder(settings.local_embedding_model, settings.model_cache)
    vectors, _ = embedder.embed([each.text for each in examples], Deadline.after(600, Clock()))
    wording, probe = fit_word_scorer(examples)[0], fit_probe(examples, [unit(vector) for vector in vectors])
    _write("wording", {"examples": digest_of(examples), "model": asdict(wording)})
    _write("probe", {"examples": digest_of(examples), "embedder": embedder.name, "model": asdict(probe)})
    print(f"Fitted to {len(examples)} examples, {sum(each.is_risk for each in examples)} of them of risk.")


def _write(name: str, fitted: dict[str, object]) -> None:
    (folder() / f"{name}.json").write_text(json.dumps(fitted, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
