"""The real small models, served over the OpenAI API on loopback."""

import base64
import os
import struct
from functools import cache

from dinah.core.clock import Clock, Deadline
from dinah.core.settings import ModelOptions, Settings
from dinah.llm.embedded.chat import EmbeddedChat
from dinah.llm.embedded.embedder import EmbeddedEmbedder
from dinah.llm.embedded.speech import EmbeddedSpeech
from dinah.llm.embedded.vision import EmbeddedVision
from dinah.llm.model import Message, Steering
from dinah.llm.retrieval import unit
from tests.fakes.models import FakeModels, completion, failure
from tests.fakes.server import Response


def _defaults():
    return Settings.parse({"DINAH_MODEL_CACHE": os.environ.get("DINAH_MODEL_CACHE", "")})


def _deadline():
    return Deadline.after(90, Clock())


@cache
def embedded_chat():
    return EmbeddedChat(_defaults().local_model, _defaults().model_cache, ModelOptions(temperature=0))


@cache
def embedded_embedder():
    return EmbeddedEmbedder(_defaults().local_embedding_model, _defaults().model_cache)


class ServedEmbeddings(FakeModels):
    """The real embedder beside a scripted chat model."""

    def __init__(self, **options):
        super().__init__(**options)
        self.embedding_model = "all-minilm"
        self.embedded = []

    def handle(self, request):
        if request.headers["Authorization"] == f"Bearer {self.key}":
            if (request.method, request.path) == ("GET", "/v1/models"):
                listed = [{"id": name, "object": "model"} for name in ("big", self.embedding_model)]
                return Response(body={"object": "list", "data": listed})
            if (request.method, request.path) == ("POST", "/v1/embeddings"):
                return self._embed(request.json())
        return super().handle(request)

    def _embed(self, asked):
        texts = [asked["input"]] if isinstance(asked["input"], str) else asked["input"]
        if asked["model"] != self.embedding_model:
            return failure(404, "model_not_found")
        if not 0 < len(texts) <= 2048 or not all(texts):
            return failure(400, "invalid_request")
        self.embedded += texts
        found, usage = embedded_embedder().embed(texts, _deadline())
        vectors = [unit(vector) for vector in found]
        if asked.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack(f"<{len(each)}f", *each)).decode() for each in vectors]
        data = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(vectors)]
        tokens = {"prompt_tokens": usage.input_tokens, "total_tokens": usage.input_tokens}
        return Response(body={"object": "list", "model": asked["model"], "data": data, "usage": tokens})


class ServedModels(ServedEmbeddings):
    def __init__(self):
        super().__init__(default=self._answer)
        self.written = []
        self._chat = embedded_chat()
        self._vision = EmbeddedVision(_defaults().local_vision_model, _defaults().model_cache)
        self._speech = EmbeddedSpeech("openai/whisper-tiny", _defaults().model_cache)

    def handle(self, request):
        if request.path == "/v1/audio/transcriptions":
            return Response(body={"text": self._speech.transcribe(request.form()["file"][1], _deadline()).text})
        return super().handle(request)

    def _answer(self, chat):
        last = chat["messages"][-1]["content"]
        if isinstance(last, list):
            url = next(part["image_url"]["url"] for part in last if part["type"] == "image_url")
            answer = self._vision.describe(base64.b64decode(url.partition(",")[2]), "What is this?", _deadline())
        else:
            messages = [Message(each["role"], each["content"], each["role"] == "system") for each in chat["messages"]]
            answer = self._chat.complete(messages, _deadline(), Steering(sentences=4))
        self.written.append(answer.text)
        return completion(answer.text, finish_reason=answer.finish_reason)
