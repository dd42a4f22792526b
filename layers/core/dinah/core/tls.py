"""The certificates that the clients of Discord and of the models trust."""

import ssl
from functools import cache

import httpx2


@cache
def tls_context() -> ssl.SSLContext:
    """One for the process, because each client would spend 50 ms on reading the same certificates."""
    return httpx2.create_ssl_context()
