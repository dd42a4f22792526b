"""The worker's side of the self-test: tries the settings, the store, the model and Discord from inside Lambda."""

import json
import os
from collections.abc import Callable

import boto3

from dinah.conversation.trial import try_models
from dinah.domain.errors import DinahError, loggable
from dinah.domain.jobs import Job
from dinah.runtime.cloud import Cloud, Wired
from dinah.storage.aws import CLIENT_CONFIG
from dinah.storage.store import DEPLOYMENT, Delete, Put, Record

_PARTITION = "self_test"
_KEPT_SECONDS = 3600


def answer_self_test(job: Job, cloud: Cloud) -> None:
    """The answer goes to a queue of its own, which works while the store does not."""
    if cloud.clock.now().timestamp() > job.body["until"]:  # nobody is waiting any more
        return
    faults: dict[str, str] = {}

    def trying(part: str, attempt: Callable[[], object]) -> object:
        try:
            return attempt()
        except Exception as error:  # a missing module too
            faults[part] = str(error) if isinstance(error, DinahError) else " at ".join(loggable(error).values())
            return None

    reply = None
    if isinstance(wired := trying("settings", lambda: cloud.wire(afresh=True)), Wired):
        trying("store", lambda: _write_and_delete(wired, job.id))
        trying("Discord", lambda: wired.rest.request("GET", "/applications/@me"))
        if "store" not in faults:  # a prompt is made from it
            reply = trying("model", lambda: try_models(wired.services)[0].reply)
    answer = json.dumps({"id": job.id, "faults": faults, "reply": reply})
    boto3.client("sqs", config=CLIENT_CONFIG).send_message(QueueUrl=os.environ["DINAH_ANSWERS_URL"], MessageBody=answer)


def _write_and_delete(wired: Wired, key: str) -> None:
    store, expires_at = wired.services.store, int(wired.services.clock.now().timestamp()) + _KEPT_SECONDS
    record = store.get(_PARTITION, key) or Record(
        partition=_PARTITION, key=key, scope=DEPLOYMENT, author=DEPLOYMENT, data={}, expires_at=expires_at
    )
    store.write(Put(record))
    store.write(Delete(_PARTITION, key))
