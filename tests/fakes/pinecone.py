"""Pinecone's control plane and vector data plane, as its SDK speaks them, with the documented limits.

Unlike the real one, it shows a write at once.
"""

import math
import re
import threading
from dataclasses import dataclass, field

from tests.fakes.server import FakeServer, Response

KEY = "pcsk_test"


class Refusal(Exception):
    def __init__(self, status, code, message):
        self.response = Response(status, {"status": status, "error": {"code": code, "message": message}})


def _require(condition, message):
    if not condition:
        raise Refusal(400, "INVALID_ARGUMENT", message)


def _is_name(text):
    return 0 < len(text) <= 512 and text.isascii() and "\0" not in text


@dataclass
class Index:
    dimension: int
    metric: str = "cosine"
    looks_until_ready: int = 0
    namespaces: dict = field(default_factory=dict)
    field_name: str = "_values"
    """Any other makes it a document index."""


class FakePinecone(FakeServer):
    """Each index's host is a path of the one server. `interfere` may answer a request in its place."""

    def __init__(self):
        super().__init__()
        self.indexes = {}
        self.max_namespaces = 100
        self.looks_until_ready = 0
        self.interfere = lambda request: None
        self._lock = threading.Lock()

    @property
    def settings(self):
        return {"DINAH_VECTOR_INDEX": "pinecone", "PINECONE_API_KEY": KEY, "PINECONE_URL": self.origin}

    def handle(self, request):
        if response := self.interfere(request):
            return response
        if request.headers["Api-Key"] != KEY:
            return Response(401, b"Invalid API Key")
        try:
            _require(request.headers["X-Pinecone-Api-Version"], "No API version.")
            with self._lock:
                return self._route(request)
        except Refusal as refusal:
            return refusal.response

    def _route(self, request):
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["indexes"]:
                return Response(body={"indexes": [self._describe(name) for name in self.indexes]})
            case "POST", ["indexes"]:
                return Response(201, self._create(request.json()))
            case _, ["hosts", name, *route] if name in self.indexes and not self.indexes[name].looks_until_ready:
                return Response(body=self._serve(self.indexes[name], request, route))
        raise Refusal(404, "NOT_FOUND", "Not found.")

    def _create(self, body):
        name, fields = body["name"], body["schema"]["fields"]
        _require(re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,43}[a-z0-9])?", name), "Bad name.")
        _require(list(fields) == ["_values"], "A document index does not serve the vector API.")
        _require(1 <= fields["_values"]["dimension"] <= 20_000, "Bad dimension.")
        _require(body["deployment"] == {"deployment_type": "managed", "cloud": "aws", "region": "us-east-1"}, "Region.")
        if name in self.indexes:
            raise Refusal(409, "ALREADY_EXISTS", "Resource already exists.")
        self.indexes[name] = Index(fields["_values"]["dimension"], fields["_values"]["metric"], self.looks_until_ready)
        return self._describe(name)

    def _describe(self, name):
        index = self.indexes[name]
        index.looks_until_ready = max(0, index.looks_until_ready - 1)
        ready = not index.looks_until_ready
        values = {"type": "dense_vector", "dimension": index.dimension, "metric": index.metric}
        return {
            "name": name,
            "host": f"{self.origin}/hosts/{name}",
            "status": {"ready": ready, "state": "Ready" if ready else "Initializing"},
            "schema": {"fields": {index.field_name: values}},
            "deployment": {"deployment_type": "managed", "cloud": "aws", "region": "us-east-1"},
            "deletion_protection": "disabled",
        }

    def _serve(self, index, request, route):
        _require(index.field_name == "_values", "A document index does not serve the vector API.")
        match request.method, route:
            case "POST", ["vectors", "upsert"]:
                _require(len(request.body) <= 2 * 1024 * 1024, "The request is over 2 MB.")
                return self._upsert(index, request.json())
            case "POST", ["query"]:
                return _query(index, request.json())
            case "POST", ["vectors", "delete"]:
                body = request.json()
                _require(1 <= len(body["ids"]) <= 1000, "1 to 1000 ids.")
                held = _namespace(index, body["namespace"])
                for id_ in body["ids"]:
                    held.pop(id_, None)
                return {}
            case "GET", ["namespaces"]:
                return _list_namespaces(index, request.query)
            case "DELETE", ["namespaces", name]:
                _namespace(index, name)
                del index.namespaces[name]
                return {}
        raise Refusal(404, "NOT_FOUND", "Not found.")

    def _upsert(self, index, body):
        _require(1 <= len(body["vectors"]) <= 1000, "1 to 1000 vectors.")
        _require(_is_name(body["namespace"]), "Bad namespace.")
        for vector in body["vectors"]:
            _require(_is_name(vector["id"]), "Vector ID must be ASCII, of 1 to 512 characters.")
            _require(len(vector["values"]) == index.dimension, "The dimension does not match the index's.")
            _require(any(vector["values"]), "Dense vectors must contain at least one non-zero value.")
        if body["namespace"] not in index.namespaces and len(index.namespaces) >= self.max_namespaces:
            raise Refusal(403, "QUOTA_EXCEEDED", "Too many namespaces.")
        index.namespaces.setdefault(body["namespace"], {}).update({each["id"]: each for each in body["vectors"]})
        return {"upsertedCount": len(body["vectors"])}


def _namespace(index, name):
    if name not in index.namespaces:
        raise Refusal(404, "NOT_FOUND", "Namespace not found.")
    return index.namespaces[name]


def _query(index, body):
    _require(1 <= body["topK"] <= 10_000, "Bad topK.")
    _require(len(body["vector"]) == index.dimension, "The dimension does not match the index's.")
    matches = [
        {"id": each["id"], "score": _cosine(each["values"], body["vector"]), "values": []}
        | ({"metadata": each.get("metadata")} if body.get("includeMetadata") else {})
        for each in index.namespaces.get(body["namespace"], {}).values()
    ]
    matches.sort(key=lambda match: -match["score"])
    return {"matches": matches[: body["topK"]], "namespace": body["namespace"], "usage": {"readUnits": 1}}


def _list_namespaces(index, query):
    """One to a page, as a server may, so that a client has to follow the token."""
    prefix, after = query.get("prefix", ""), query.get("paginationToken", "")
    names = sorted(name for name in index.namespaces if name.startswith(prefix) and name > after)
    page = {"namespaces": [{"name": name, "record_count": len(index.namespaces[name])} for name in names[:1]]}
    return page | ({"pagination": {"next": names[0]}} if len(names) > 1 else {})


def _cosine(one, other):
    return sum(a * b for a, b in zip(one, other, strict=True)) / (math.hypot(*one) * math.hypot(*other))
