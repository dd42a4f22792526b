"""Starts MiniStack, on its own interpreter, with one gap in its IAM checks closed."""

import json

from ministack.app import main
from ministack.core import iam_actions

_usual = iam_actions.extract_resource_arn


def _resource_arn(service, method, path, headers, body, query, region, account):
    """AWS authorises GetParametersByPath against the path asked for. MiniStack would demand a grant on `*`."""
    if headers.get("x-amz-target") == "AmazonSSM.GetParametersByPath":
        return f"arn:aws:ssm:{region}:{account}:parameter{json.loads(body)['Path']}"
    return _usual(service, method, path, headers, body, query, region, account)


iam_actions.extract_resource_arn = _resource_arn
main()
