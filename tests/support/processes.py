"""Starting programs, and waiting for them."""

import os
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLAIN = ROOT / ".venv/plain/bin"  # `make tools` puts there only what a user gets
DINAH = str(PLAIN / "dinah")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=30, pause=0.05):
    """The first true value of `condition`."""
    ends_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < ends_at, "timed out"
        time.sleep(pause)
    return value


def run_dinah(*arguments, settings=None, stdin=b""):
    result = subprocess.run(
        [DINAH, *arguments], input=stdin, capture_output=True, env=os.environ | (settings or {}), timeout=900
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert "Traceback" not in result.stderr, result.stderr
    return result
