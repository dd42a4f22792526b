"""Checks that a request was signed by the holder of a key, and lately."""

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from dinah.core.limits import FRESH_SECONDS


def is_authentic(key: VerifyKey, signature: bytes, timestamp: bytes, body: bytes, now: float) -> bool:
    try:
        key.verify(timestamp + body, bytes.fromhex(signature.decode()))
        return abs(now - int(timestamp)) <= FRESH_SECONDS
    except (BadSignatureError, ValueError, OverflowError):
        return False
