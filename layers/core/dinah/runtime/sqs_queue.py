"""Puts jobs on SQS. botocore signs the request; building one of its clients would double the webhook's cold start."""

import http.client
import json
import re
import weakref
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from dinah.core.errors import QueueError
from dinah.core.jobs import Job

_ATTEMPT_SECONDS = (0.8, 1.2)  # both fit in Discord's 3 s
_ERROR_TYPE = re.compile(rb'"__type"\s*:\s*"(?:[\w.]*#)?([\w.]{1,80})"')


class SqsQueue:
    def __init__(self, queue_url: str, environment: Mapping[str, str]) -> None:
        """Without DINAH_BACKGROUND_QUEUE_URL in the environment, every job goes to `queue_url`."""
        self._queue_url, self._background_url = queue_url, environment.get("DINAH_BACKGROUND_QUEUE_URL", queue_url)
        # Lambda hands a function its role's credentials in these variables.
        credentials: Any = SimpleNamespace(
            access_key=environment["AWS_ACCESS_KEY_ID"],
            secret_key=environment["AWS_SECRET_ACCESS_KEY"],
            token=environment.get("AWS_SESSION_TOKEN"),
        )
        self._signer = SigV4Auth(credentials, "sqs", environment["AWS_REGION"])
        endpoint = urlsplit(environment.get("AWS_ENDPOINT_URL") or queue_url)
        self._url = f"{endpoint.scheme}://{endpoint.netloc}/"
        secure = endpoint.scheme == "https"
        self._connection = (http.client.HTTPSConnection if secure else http.client.HTTPConnection)(endpoint.netloc)
        weakref.finalize(self, self._connection.close)

    def _url_for(self, job: Job) -> str:
        return self._background_url if job.is_for_background_queue else self._queue_url

    def put(self, job: Job, deduplication_id: str = "") -> None:
        message = {
            "QueueUrl": self._url_for(job),
            "MessageBody": job.to_json(),
            "MessageGroupId": job.lane,
            "MessageDeduplicationId": deduplication_id or job.id,  # which also makes a second attempt harmless
        }
        body = json.dumps(message).encode()
        headers = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": "AmazonSQS.SendMessage"}
        request = AWSRequest("POST", self._url, headers=headers, data=body)
        self._signer.add_auth(request)
        for seconds in _ATTEMPT_SECONDS:
            try:
                outcome = self._post(body, dict(request.headers.items()), seconds)
            except (OSError, http.client.HTTPException) as error:  # often a connection that died in a freeze
                outcome = type(error).__name__
                self._connection.close()
            if outcome == "HTTP 200":
                return
        raise QueueError(f"SQS did not take the job ({outcome}).")

    def _post(self, body: bytes, headers: dict[str, str], seconds: float) -> str:
        self._connection.timeout = seconds
        if self._connection.sock:
            self._connection.sock.settimeout(seconds)
        self._connection.request("POST", "/", body, headers)
        response = self._connection.getresponse()
        kind = _ERROR_TYPE.search(response.read())  # its message may quote the job
        return f"HTTP {response.status}" + (f" {kind[1].decode()}" if kind and response.status != 200 else "")
