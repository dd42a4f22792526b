"""A custom resource. CloudFormation waits for its answer, so even a failed import must end in one."""

import json
import threading
import urllib.request
from typing import Any

_SECONDS_FOR_ANSWERING = 15
_MAX_REASON_BYTES = 1000  # the whole answer may have 4,096, with every byte escaped


def handle(event: dict[str, Any], context: Any) -> None:
    faults: list[str] = []
    if event["RequestType"] != "Delete":
        work = threading.Thread(target=_sync, args=(event, faults), daemon=True)
        work.start()
        # A store that hangs is like one out of reach: the worker catches up.
        work.join(context.get_remaining_time_in_millis() / 1000 - _SECONDS_FOR_ANSWERING)
    answer = {name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")} | {
        "PhysicalResourceId": f"{event['StackId'].rpartition('/')[2]}-culture",
        "Status": "FAILED" if faults else "SUCCESS",
        "Reason": " ".join(faults).encode(errors="replace")[:_MAX_REASON_BYTES].decode(errors="ignore"),
    }
    # The address is CloudFormation's own, and is signed for an empty content type.
    request = urllib.request.Request(  # noqa: S310
        event["ResponseURL"], json.dumps(answer).encode(), {"Content-Type": ""}, method="PUT"
    )
    urllib.request.urlopen(request, timeout=10).close()  # noqa: S310


def _sync(event: dict[str, Any], faults: list[str]) -> None:
    try:
        from dinah.runtime.deploy import sync_release

        sync_release(event["ResourceProperties"]["Release"])
    except Exception as error:  # a foreign error's text might hold the store's address
        is_ours = type(error).__module__.startswith("dinah.")
        faults.append(str(error) if is_ours else f"The rules could not be read ({type(error).__name__}).")
