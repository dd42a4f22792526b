"""The worker's side of the self-test: tries the settings, the store, the model and Discord from inside Lambda."""

import json
import os
from collections.abc import Callable

from dinah.core.errors import DinahError, loggable
from dinah.core.jobs import Job
from dinah.runtime.cloud_bot import CloudBot
from dinah.runtime.discord_bot import DiscordBot
from dinah.storage.aws import aws_client
from dinah.turn.model_trial import SELF_TEST, try_models

_KEPT_SECONDS = 3600


def answer_self_test(job: Job, cloud: CloudBot) -> None:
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
    if isinstance(bot := trying("settings", lambda: _loaded(cloud.wire(afresh=True))), DiscordBot):
        trying("store", lambda: _write_and_delete(bot, job.id))
        trying("Discord", lambda: bot.client.request("GET", "/applications/@me"))
        if "store" not in faults:  # a prompt is made from it
            reply = trying("model", lambda: try_models(bot.services)[0].reply)
    answer = json.dumps({"id": job.id, "faults": faults, "reply": reply})
    aws_client("sqs").send_message(QueueUrl=os.environ["DINAH_ANSWERS_URL"], MessageBody=answer)


def _loaded(bot: DiscordBot) -> DiscordBot:
    bot.load()
    return bot


def _write_and_delete(bot: DiscordBot, key: str) -> None:
    store, expires_at = bot.store, int(bot.clock.now().timestamp()) + _KEPT_SECONDS
    document = SELF_TEST.document(job=key)
    document.update(store, lambda data: data, expires_at=expires_at)
    document.delete(store)
