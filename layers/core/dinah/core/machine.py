"""What the place where Dinah runs allows."""

import os


def on_lambda() -> bool:
    return bool(os.environ.get("AWS_LAMBDA_FUNCTION_NAME"))


def function_megabytes() -> int | None:
    """The memory of this Lambda function, which ends without a word when it uses more."""
    return int(os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE") or 0) or None
