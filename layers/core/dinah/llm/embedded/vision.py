"""The embedded vision model: SmolVLM, looking at the whole picture as one tile."""

import io
import json
import re
import shutil
import threading
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.embedded.smolvlm.decoder import TextDecoder
from dinah.llm.embedded.smolvlm.encoder import PictureEncoder
from dinah.llm.embedded.smolvlm.layers import Weights
from dinah.llm.embedded.weights import Tensor, converted_model, read_tensors
from dinah.llm.model import Completion, Usage

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MAX_QUESTION_TOKENS = 400
_MAX_OUTPUT_TOKENS = 80
_ENOUGH_TOKENS = 30  # past this, the next sentence end is the last: the further it goes, the more it invents
_WHOLE_SENTENCES = re.compile(r".*(?<!\d)[.!?][\"”')]*(?=\s)", re.DOTALL)


class EmbeddedVision:
    def __init__(self, name: str, cache: Path) -> None:
        folder = converted_model(
            name, setting="DINAH_LOCAL_VISION_MODEL", cache=cache, files=_FILES, convert=_check_and_copy
        )
        config = json.loads((folder / "config.json").read_bytes())
        weights = Weights(read_tensors(folder))
        self.name = name
        self._encoder = PictureEncoder(weights, config)
        self._decoder = TextDecoder(weights, config)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._before_picture = self._ids("<|im_start|>User:<fake_token_around_image><global-img>")
        self._after_picture = self._ids("<fake_token_around_image>")
        self._after_question = self._ids("<end_of_utterance>\nAssistant:")
        self._end = self._tokenizer.token_to_id("<end_of_utterance>")
        self._tokenizer.encode_special_tokens = True  # from here on, a typed mark is text
        self._lock = threading.Lock()

    def describe(self, jpeg: bytes, question: str, deadline: Deadline) -> Completion:
        """Raises ModelError."""
        try:
            picture = Image.open(io.BytesIO(jpeg)).convert("RGB")
        except (OSError, Image.DecompressionBombError):
            raise ModelError(ModelFailure.BAD_REQUEST) from None
        if not self._lock.acquire(timeout=deadline.remaining):
            raise ModelError(ModelFailure.TIMEOUT)
        try:
            prompt = self._prompt(self._encoder.encode(picture, deadline), question)
            text, written = self._generate(prompt, deadline)
        finally:
            self._lock.release()
        return Completion(text.strip(), Usage(input_tokens=len(prompt), output_tokens=written))

    def _prompt(self, picture: Tensor, question: str) -> Tensor:
        rest = self._after_picture + self._ids(question)[:_MAX_QUESTION_TOKENS] + self._after_question
        return np.concatenate([self._decoder.embed(self._before_picture), picture, self._decoder.embed(rest)])

    def _generate(self, prompt: Tensor, deadline: Deadline) -> tuple[str, int]:
        """The text, ending where a sentence does if it can, and how many tokens were written."""
        ids: list[int] = []
        text = whole = ""
        for token in self._decoder.generate(prompt, _MAX_OUTPUT_TOKENS):
            if token == self._end:
                return text, len(ids)
            ids.append(token)
            text = self._tokenizer.decode(ids)
            if (sentences := _WHOLE_SENTENCES.match(text)) and sentences[0] != whole:
                whole = sentences[0]
                if len(ids) > _ENOUGH_TOKENS:
                    break
            if not deadline.remaining:
                if whole:
                    break
                raise ModelError(ModelFailure.TIMEOUT)
        return whole or text, len(ids)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _check_and_copy(source: Path, target: Path) -> None:
    """The published weights need no converting: as float32 they would only take twice the disk."""
    config = json.loads((source / "config.json").read_bytes())
    if config["model_type"] != "idefics3" or config["text_config"].get("rope_scaling"):
        raise ValueError("only SmolVLM models run here")
    for file in _FILES:
        shutil.copyfile(source / file, target / file)
