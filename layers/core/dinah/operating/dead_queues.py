"""Where dead letters lie: in a stack's second queue, or in `dinah serve`'s queue.db."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from dinah.core.clock import Clock
from dinah.core.jobs import Job
from dinah.core.settings import Settings
from dinah.jobs.local_queue import LocalQueue
from dinah.operating.account import explaining
from dinah.operating.dead_letters import DeadLetter, DeadLetters
from dinah.operating.deployment import Deployment

MAX_LETTERS = 1000  # in one run, which has to end while those that it holds are hidden
_HIDDEN_SECONDS = 300
_COUNTS = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]


@contextmanager
def open_dead_letters(source: Deployment | Settings, clock: Clock) -> Iterator[DeadLetters]:
    if isinstance(source, Deployment):
        source.require()
        stack = source.stack
        with explaining("use the dead-letter queue"):
            yield SqsDeadLetters(source.account.client("sqs"), stack.resource("DeadLetters"), stack.resource("Queue"))
    else:
        with closing(LocalDeadLetters(source.home / "queue.db", clock)) as letters:
            yield letters


class SqsDeadLetters:
    """SQS has no listing: letters are received, and handed back. It shows 10 of a lane until those are gone."""

    def __init__(self, client: Any, url: str, queue_url: str) -> None:
        self._client, self._url, self._queue_url = client, url, queue_url
        self._held: dict[str, str] = {}

    def count(self) -> int:
        counts = self._client.get_queue_attributes(QueueUrl=self._url, AttributeNames=_COUNTS)["Attributes"]
        return sum(int(counts[name]) for name in _COUNTS)

    def for_each(self, visit: Callable[[DeadLetter], None]) -> None:
        seen: set[str] = set()
        try:
            while len(seen) < MAX_LETTERS and (batch := self._receive()):
                for letter in batch:
                    if letter.id not in seen:  # else it was replayed just now, and has died again
                        seen.add(letter.id)
                        visit(letter)
        finally:
            with suppress(BotoCoreError, ClientError):  # they come back by themselves, later
                for receipt in self._held.values():
                    self._client.change_message_visibility(
                        QueueUrl=self._url, ReceiptHandle=receipt, VisibilityTimeout=0
                    )
            self._held.clear()

    def replay(self, letter: DeadLetter, job: Job) -> None:
        # Under the job's own id, SQS would drop it as a repeat for 5 minutes.
        self._client.send_message(
            QueueUrl=self._queue_url,
            MessageBody=job.to_json(),
            MessageGroupId=job.lane,
            MessageDeduplicationId=f"replay-{letter.handle}",
        )
        self.drop(letter)

    def drop(self, letter: DeadLetter) -> None:
        self._client.delete_message(QueueUrl=self._url, ReceiptHandle=self._held.pop(letter.handle))

    def _receive(self) -> list[DeadLetter]:
        messages = self._client.receive_message(
            QueueUrl=self._url,
            MaxNumberOfMessages=10,
            VisibilityTimeout=_HIDDEN_SECONDS,
            WaitTimeSeconds=1,  # without a wait, SQS may ask only some of its servers
            MessageSystemAttributeNames=["SentTimestamp"],
        ).get("Messages", [])
        self._held |= {each["MessageId"]: each["ReceiptHandle"] for each in messages}
        return [
            DeadLetter(each["MessageId"], each["Body"], int(each["Attributes"]["SentTimestamp"]) / 1000)
            for each in messages
        ]


class LocalDeadLetters(LocalQueue):
    """A running `dinah serve` finds a replayed job within a second."""

    def count(self) -> int:
        with self._file.reading() as connection:
            return int(connection.execute("SELECT count(dead_at) FROM jobs").fetchone()[0])

    def for_each(self, visit: Callable[[DeadLetter], None]) -> None:
        with self._file.reading() as connection:
            query = "SELECT id, job, dead_at FROM jobs WHERE dead_at IS NOT NULL ORDER BY due_at, rowid LIMIT ?"
            rows = connection.execute(query, (MAX_LETTERS,)).fetchall()
        for row in rows:
            visit(DeadLetter(*row))

    def replay(self, letter: DeadLetter, job: Job) -> None:
        with self._file.writing() as connection:
            connection.execute(
                "UPDATE jobs SET job = :job, due_at = :now, ready_at = :now, receipts = 0, dead_at = NULL "
                "WHERE id = :id AND dead_at IS NOT NULL",
                {"job": job.to_json(), "now": self._now(), "id": letter.handle},
            )

    def drop(self, letter: DeadLetter) -> None:
        with self._file.writing() as connection:
            connection.execute("DELETE FROM jobs WHERE id = ? AND dead_at IS NOT NULL", (letter.handle,))
