"""A CloudFormation stack, as it stands."""

import re
from functools import cached_property
from itertools import takewhile
from typing import Any

from botocore.exceptions import ClientError

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.operating.account import AwsAccount, explaining

MAX_NAME_CHARACTERS = 40  # schedules and layers are named after the stack, in 64
UNDER_REVIEW = "REVIEW_IN_PROGRESS"  # only a change set, with no parameters yet
_FAILED_START = "ROLLBACK_COMPLETE"


def checked_name(name: str) -> str:
    if len(name) > MAX_NAME_CHARACTERS or not re.fullmatch(r"[A-Za-z](-?[A-Za-z0-9])*", name):
        raise SettingsError(
            f"--stack takes up to {MAX_NAME_CHARACTERS} letters, digits and single hyphens, starting with a letter."
        )
    return name


class Stack:
    """Read once: make another after a deploy."""

    def __init__(self, account: AwsAccount, name: str) -> None:
        self.account = account
        self.name = name
        self._client = account.client("cloudformation")
        details = self._describe()
        self.status: str | None = details.get("StackStatus")
        self.parameters: dict[str, str] = {
            each["ParameterKey"]: each.get("ParameterValue", "") for each in details.get("Parameters", [])
        }
        self.outputs: dict[str, str] = {each["OutputKey"]: each["OutputValue"] for each in details.get("Outputs", [])}

    @property
    def exists(self) -> bool:
        """False too for the empty shell that a failed first deploy leaves."""
        return self.status not in (None, UNDER_REVIEW, _FAILED_START)

    @property
    def is_changing(self) -> bool:
        return self.exists and str(self.status).endswith("_IN_PROGRESS")

    def resource(self, logical_id: str) -> str:
        for each in self._resources:
            if each["LogicalResourceId"] == logical_id:
                return str(each["PhysicalResourceId"])
        raise SettingsError(f"The stack {self.name} has no {logical_id}. Run `dinah setup --stack {self.name}`.")

    def resources_of(self, kind: str) -> list[str]:
        return [each["PhysicalResourceId"] for each in self._resources if each["ResourceType"] == kind]

    def failures(self) -> list[str]:
        """What failed in the last deploy, the earliest first: that one is the cause."""
        if self.status is None:
            return []
        with explaining(f"read the events of {self.name}"):
            pages = self._client.get_paginator("describe_stack_events").paginate(StackName=self.name)
            newest_first = (event for page in pages for event in page["StackEvents"])
            events = list(takewhile(lambda event: event.get("ResourceStatusReason") != "User Initiated", newest_first))
        return [
            f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason', '?').rstrip('.')}"
            for event in reversed(events)
            if event["ResourceStatus"].endswith("_FAILED")
        ]

    def last_failure(self) -> str:
        return next(iter(self.failures()), "no cause is on record")

    def when_settled(self, clock: Clock) -> "Stack":
        """Read anew, once no deploy or rollback is under way."""
        while (stack := Stack(self.account, self.name)).is_changing:
            clock.sleep(2)
        return stack

    def clear_failed_start(self) -> None:
        """CloudFormation can only delete a stack whose first deploy was rolled back. It holds nothing."""
        if self.status == _FAILED_START:
            self.delete()

    def delete(self) -> None:
        with explaining(f"delete the stack {self.name}"):
            self._client.delete_stack(StackName=self.name)
            waiter = self._client.get_waiter("stack_delete_complete")
            waiter.wait(StackName=self.name, WaiterConfig={"Delay": 2, "MaxAttempts": 600})

    def _describe(self) -> dict[str, Any]:
        with explaining(f"describe the stack {self.name}"):
            try:
                (details,) = self._client.describe_stacks(StackName=self.name)["Stacks"]
            except ClientError as error:
                if "does not exist" in str(error):  # it has no code of its own
                    return {}
                raise
        return {} if details["StackStatus"] == "DELETE_COMPLETE" else dict(details)

    @cached_property
    def _resources(self) -> list[dict[str, Any]]:
        with explaining(f"list the resources of {self.name}"):
            listed = self._client.describe_stack_resources(StackName=self.name)["StackResources"]
        return [each for each in listed if each.get("PhysicalResourceId")]
