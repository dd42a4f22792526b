"""Starts MiniStack, on its own interpreter, with one gap in its IAM checks closed and each layer unpacked once.

A stack whose name starts with "small" is held to the memory cap of a new account.
"""

import json
import tempfile
import threading
import zipfile
from pathlib import Path

from ministack.app import main
from ministack.core import iam_actions
from ministack.services.cloudformation import provisioners

_usual_arn, _usual_extraction = iam_actions.extract_resource_arn, zipfile.ZipFile.extractall
_unpacked, _unpacking = {}, threading.Lock()


def _resource_arn(service, method, path, headers, body, query, region, account):
    """AWS authorises GetParametersByPath against the path asked for. MiniStack would demand a grant on `*`."""
    if headers.get("x-amz-target") == "AmazonSSM.GetParametersByPath":
        return f"arn:aws:ssm:{region}:{account}:parameter{json.loads(body)['Path']}"
    return _usual_arn(service, method, path, headers, body, query, region, account)


def _extract(archive, path):
    """It would write a layer's thousands of files anew at every cold start. On Lambda they are read-only anyway."""
    if not Path(path).name.startswith("layer_"):
        return _usual_extraction(archive, path)
    contents = tuple((each.filename, each.CRC) for each in archive.infolist())
    with _unpacking:
        if contents not in _unpacked:
            _usual_extraction(archive, folder := Path(tempfile.mkdtemp(prefix="layer-")))
            _unpacked[contents] = folder
    for entry in _unpacked[contents].iterdir():
        Path(path, entry.name).symlink_to(entry)
    return None


def _create_function(logical_id, properties, stack):
    if stack.startswith("small") and int(properties["MemorySize"]) > 512:
        raise ValueError(
            "Resource handler returned message: \"'MemorySize' value failed to satisfy constraint: "
            'Member must have value less than or equal to 512 (Service: Lambda, Status Code: 400)"'
        )
    return provisioners._lambda_create(logical_id, properties, stack)


provisioners._RESOURCE_HANDLERS["AWS::Lambda::Function"]["create"] = _create_function
iam_actions.extract_resource_arn, zipfile.ZipFile.extractall = _resource_arn, _extract
main()
