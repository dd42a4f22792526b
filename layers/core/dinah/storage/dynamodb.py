"""The Store on one DynamoDB table with the string keys `pk` and `sk`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError

from dinah.core.clock import Clock
from dinah.core.errors import Conflict, StoreError
from dinah.core.store import DEPLOYMENT, FORMAT, SCAN_PAGE, Change, Delete, Put, Record
from dinah.storage.aws import aws_client, error_code
from dinah.storage.encoding import check_changes, encode_data
from dinah.storage.migrations import stored_record

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

_COUNTERS = "counters"  # their partition; each counter is an attribute with this prefix:
_COUNTER = "count_"
_BATCH_GET = 100
_BATCH_WRITE = 25
_THROTTLED_SECONDS = 0.2
_LOST_RACES = {
    "ConditionalCheckFailed",
    "ConditionalCheckFailedException",
    "TransactionConflict",
    "TransactionConflictException",
}


class DynamoDbStore:
    def __init__(self, table: str, clock: Clock) -> None:
        self._table = table
        self._clock = clock
        with self._translating_errors():
            # The AWS CLI reads AWS_REGION, and boto3 does not.
            self._client: DynamoDBClient = aws_client("dynamodb", os.environ.get("AWS_REGION") or None)
        for operation in ("PutItem", "UpdateItem"):  # a transaction carries a token, which makes a repeat harmless
            self._client.meta.events.register_first(f"needs-retry.dynamodb.{operation}", _stop_if_in_doubt)

    def get(self, partition: str, key: str) -> Record | None:
        item = self._item(partition, key)
        return _record(item) if item and self._is_live(item) else None

    def get_many(self, places: Sequence[tuple[str, str]]) -> list[Record]:
        keys: list[Any] = [_key(*place) for place in dict.fromkeys(places)]
        records: list[Record] = []
        while keys:
            batch, keys = keys[:_BATCH_GET], keys[_BATCH_GET:]
            with self._translating_errors():
                found = self._client.batch_get_item(RequestItems={self._table: {"Keys": batch, "ConsistentRead": True}})
            records += [_record(item) for item in found["Responses"].get(self._table, []) if self._is_live(item)]
            if left := found.get("UnprocessedKeys", {}).get(self._table):  # never all of them: that is an error
                keys += left["Keys"]
                self._clock.sleep(_THROTTLED_SECONDS)
        return records

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str = "",
        newest_first: bool = False,
        limit: int | None = None,
        may_lag: bool = False,
    ) -> list[Record]:
        request: dict[str, Any] = {
            "TableName": self._table,
            "KeyConditionExpression": "pk = :pk AND begins_with(sk, :prefix)" if prefix else "pk = :pk",
            "ExpressionAttributeValues": {":pk": {"S": partition}} | ({":prefix": {"S": prefix}} if prefix else {}),
            "ScanIndexForward": not newest_first,
            "ConsistentRead": not may_lag,
        }
        if after:
            request["ExclusiveStartKey"] = _key(partition, after)
        records: list[Record] = []
        while limit is None or len(records) < limit:
            if limit is not None:
                request["Limit"] = limit - len(records)
            with self._translating_errors():
                page = self._client.query(**request)
            records += [_record(item) for item in page["Items"] if self._is_live(item)]
            if "LastEvaluatedKey" not in page:
                break
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
        return records

    def scan(self, partition_prefix: str = "") -> Iterator[Record]:
        return (_record(item) for item in self._scan(partition_prefix) if "data" in item and self._is_live(item))

    def write(self, *changes: Change) -> None:
        check_changes(changes)
        actions: list[Any] = [self._action(change) for change in changes]
        with self._translating_errors():
            match actions:
                case [{"Put": put}]:  # a transaction costs double
                    self._client.put_item(**put)
                case [{"Delete": delete}]:
                    self._client.delete_item(**delete)
                case [_, *_]:
                    self._client.transact_write_items(TransactItems=actions)

    def restore(self, records: Sequence[Record]) -> None:
        check_changes([Put(record) for record in records])
        puts: list[Any] = [{"PutRequest": {"Item": _as_item(record)}} for record in records]
        while puts:
            batch, puts = puts[:_BATCH_WRITE], puts[_BATCH_WRITE:]
            with self._translating_errors():
                answer = self._client.batch_write_item(RequestItems={self._table: batch})
            if left := answer.get("UnprocessedItems", {}).get(self._table):  # never all of them
                puts += left
                self._clock.sleep(_THROTTLED_SECONDS)

    def add(self, name: str, amounts: Mapping[str, int]) -> None:
        if not amounts:
            return
        additions = ", ".join(f"#c{index} :c{index}" for index in range(len(amounts)))
        with self._translating_errors():
            self._client.update_item(
                TableName=self._table,
                Key=_key(_COUNTERS, name),
                UpdateExpression=f"ADD {additions} SET #format = :format, #scope = :ours, author = :ours",
                ExpressionAttributeNames={"#format": "format", "#scope": "scope"}
                | {f"#c{index}": _COUNTER + counter for index, counter in enumerate(amounts)},
                ExpressionAttributeValues={":format": {"N": str(FORMAT)}, ":ours": {"S": DEPLOYMENT}}
                | {f":c{index}": {"N": str(amount)} for index, amount in enumerate(amounts.values())},
            )

    def counters(self, name: str) -> dict[str, int]:
        return {
            attribute.removeprefix(_COUNTER): int(value["N"])
            for attribute, value in self._item(_COUNTERS, name).items()
            if attribute.startswith(_COUNTER)
        }

    def counter_names(self) -> Iterator[str]:
        with self._translating_errors():
            for page in self._client.get_paginator("query").paginate(
                TableName=self._table,
                KeyConditionExpression="pk = :pk",
                ExpressionAttributeValues={":pk": {"S": _COUNTERS}},
                ConsistentRead=True,
            ):
                yield from (item["sk"]["S"] for item in page["Items"] if "data" not in item)

    def scrub(self) -> None:
        """The files are Amazon's."""

    def close(self) -> None:
        self._client.close()

    def _scan(self, partition_prefix: str) -> Iterator[dict[str, Any]]:
        request: dict[str, Any] = {"TableName": self._table, "ConsistentRead": True, "Limit": SCAN_PAGE}
        if partition_prefix:
            request["FilterExpression"] = "begins_with(pk, :prefix)"
            request["ExpressionAttributeValues"] = {":prefix": {"S": partition_prefix}}
        with self._translating_errors():
            for page in self._client.get_paginator("scan").paginate(**request):
                yield from page["Items"]

    def _item(self, partition: str, key: str) -> dict[str, Any]:
        with self._translating_errors():
            found = self._client.get_item(TableName=self._table, Key=_key(partition, key), ConsistentRead=True)
        return found.get("Item", {})

    def _action(self, change: Change) -> dict[str, Any]:
        table = {"TableName": self._table}
        if isinstance(change, Put):
            item = _as_item(replace(change.record, version=change.record.version + 1))
            return {"Put": table | {"Item": item} | self._still_at(change.record.version)}
        target = table | {"Key": _key(change.partition, change.key)}
        if isinstance(change, Delete):
            return {"Delete": target}
        return {"ConditionCheck": target | self._still_at(change.version)}

    def _still_at(self, version: int) -> dict[str, Any]:
        values = {":now": {"N": str(self._now())}}
        if version:
            condition = "version = :version AND (attribute_not_exists(expires_at) OR expires_at > :now)"
            values[":version"] = {"N": str(version)}
        else:
            condition = "attribute_not_exists(pk) OR expires_at <= :now"
        return {"ConditionExpression": condition, "ExpressionAttributeValues": values}

    def _is_live(self, item: Mapping[str, Any]) -> bool:
        # DynamoDB deletes an expired item up to days late.
        return "expires_at" not in item or int(item["expires_at"]["N"]) > self._now()

    def _now(self) -> int:
        return int(self._clock.now().timestamp())

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            reasons = error.response.get("CancellationReasons", []) if isinstance(error, ClientError) else []
            if _LOST_RACES & {error_code(error), *(reason.get("Code") for reason in reasons)}:
                raise Conflict("A record changed after it was read.") from error
            raise StoreError(
                f"DynamoDB table {self._table} cannot be used ({error_code(error)}). "
                "Check DINAH_STORE, and the AWS region and credentials."
            ) from error


def _stop_if_in_doubt(response: Any, caught_exception: Exception | None, **_: object) -> None:
    """boto3 would repeat a write that may have taken effect: adding twice, or calling its success a conflict."""
    if isinstance(caught_exception, HTTPClientError) or (response and response[0].status_code >= 500):
        raise StoreError("DynamoDB did not say whether it took a write.")


def _key(partition: str, key: str) -> dict[str, Any]:
    return {"pk": {"S": partition}, "sk": {"S": key}}


def _as_item(record: Record) -> dict[str, Any]:
    item = _key(record.partition, record.key) | {
        "scope": {"S": record.scope},
        "author": {"S": record.author},
        "data": {"S": encode_data(record)},
        "version": {"N": str(record.version)},
        "format": {"N": str(FORMAT)},
    }
    if record.expires_at is not None:
        item["expires_at"] = {"N": str(record.expires_at)}
    return item


def _record(item: Mapping[str, Any]) -> Record:
    fields = {
        "partition": item["pk"]["S"],
        "key": item["sk"]["S"],
        "scope": item["scope"]["S"],
        "author": item["author"]["S"],
        "version": int(item["version"]["N"]),
        "expires_at": int(item["expires_at"]["N"]) if "expires_at" in item else None,
    }
    return stored_record(fields, item["data"]["S"], int(item["format"]["N"]))
