"""Small BERT encoders on CTranslate2, without torch: what the embedder and the reranker both run on."""

import json
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from tokenizers import Encoding, Tokenizer

from dinah.core.batches import batches
from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.embedded.weights import CORES, Tensor, converted_model, read_tensors

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_HEAD = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")
_BATCH = 4  # small, so that texts of like length go together and little is padding


class Bert:
    def __init__(self, name: str, setting: str, cache: Path, max_tokens: int) -> None:
        folder = converted_model(name, setting=setting, cache=cache, files=_FILES, convert=_convert)
        with np.load(folder / "head.npz") as head:
            self.head: list[Tensor] = [head[part] for part in _HEAD if part in head]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        # A batch to each core. Cores that share one wait for each other, which is very slow on a busy machine.
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", inter_threads=CORES, intra_threads=1)

    def read(self, texts: Sequence[str | tuple[str, str]], deadline: Deadline) -> list[Tensor]:
        """For each text or pair of texts, a row for each of its tokens. Raises ModelError."""
        encodings = [self._tokenizer.encode(*((text,) if isinstance(text, str) else text)) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: -len(encodings[index].ids))
        groups = list(batches((encodings[index] for index in order), _BATCH))
        with ThreadPoolExecutor(CORES) as pool:
            done = (map if len(groups) == 1 else pool.map)(partial(self._forward, deadline), groups)
            states = dict(zip(order, chain.from_iterable(done), strict=True))
        return [states[index] for index in range(len(texts))]

    def _forward(self, deadline: Deadline, batch: Sequence[Encoding]) -> list[Tensor]:
        if not deadline.remaining:
            raise ModelError(ModelFailure.TIMEOUT)
        output = self._model.forward_batch(
            [each.ids for each in batch], token_type_ids=[each.type_ids for each in batch]
        )
        return [rows[: len(each.ids)] for each, rows in zip(batch, np.array(output.last_hidden_state), strict=True)]


def _convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    if config["model_type"] != "bert" or config["hidden_act"] != "gelu":
        raise ValueError("only BERT-architecture models, such as MiniLM, run here")
    tensors = {name.removeprefix("bert."): tensor for name, tensor in read_tensors(source).items()}
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
    )
    _fill(encoder, tensors)
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary([str(index) for index in range(config["vocab_size"])])  # it is given ids, never tokens
    spec.config.unk_token = "0"  # noqa: S105
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    head: dict[str, Any] = {part: tensors[part] for part in _HEAD if part in tensors}
    np.savez(target / "head.npz", **head)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _fill(encoder: Any, tensors: dict[str, Tensor]) -> None:
    def linear(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = (
            np.concatenate([tensors[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")
        )

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = tensors[f"{name}.LayerNorm.weight"], tensors[f"{name}.LayerNorm.bias"]

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensors["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = tensors["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = tensors["embeddings.position_embeddings.weight"]
    norm(encoder.layernorm_embedding, "embeddings")
    for index, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{index}"
        linear(layer.self_attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
