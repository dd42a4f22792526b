"""The embedded speech model: Whisper on CTranslate2."""

import threading
import zlib
from pathlib import Path
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.embedded import waveform, whisper
from dinah.llm.embedded.weights import CORES, Tensor, converted_model
from dinah.llm.model import Completion, Usage
from dinah.llm.transcripts import is_invented

_LOOPING = 2.4  # text that compresses better than this is one phrase over and over


class EmbeddedSpeech:
    def __init__(self, name: str, cache: Path) -> None:
        folder = converted_model(
            name,
            setting="DINAH_LOCAL_SPEECH_MODEL",
            cache=cache,
            files=whisper.FILES,
            convert=whisper.convert,
        )
        self.name = name
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=CORES)
        self._lock = threading.Lock()

    def transcribe(self, audio: bytes, deadline: Deadline) -> Completion:
        """The text is empty when nobody speaks. Raises ModelError."""
        ids: list[int] = []
        for window in waveform.audible_windows(waveform.decode(audio)):
            if not deadline.remaining or not self._lock.acquire(timeout=deadline.remaining):
                raise ModelError(ModelFailure.TIMEOUT)
            try:
                ids += self._listen(window)
            finally:
                self._lock.release()
        return Completion(self._tokenizer.decode(ids).strip(), Usage(output_tokens=len(ids)))

    def _listen(self, window: Tensor) -> list[int]:
        features = waveform.log_mel(window, self._model.n_mels)[None]
        encoded = self._model.encode(ctranslate2.StorageView.from_array(features))
        prompt = ["<|startoftranscript|>", "<|notimestamps|>"]
        if self._model.is_multilingual:
            language, _probability = self._model.detect_language(encoded)[0][0]
            prompt[1:1] = [language, "<|transcribe|>"]
        result = self._generate(encoded, prompt)
        if is_invented(result.no_speech_prob, result.scores[0]):
            return []
        text = self._tokenizer.decode(result.sequences_ids[0]).encode()
        if len(text) > _LOOPING * len(zlib.compress(text)):
            result = self._generate(encoded, prompt, no_repeat_ngram_size=4)
        return list(result.sequences_ids[0])

    def _generate(self, encoded: Any, prompt: list[str], **options: int) -> Any:
        return self._model.generate(
            encoded, [prompt], beam_size=1, return_scores=True, return_no_speech_prob=True, **options
        )[0]
