"""Runs the engine in child processes, which stay warm and are killed when their time is up.

No timer inside Python can stop a long call into C, and Lambda has no /dev/shm for `multiprocessing`: hence pipes.
"""

import atexit
import json
import logging
import os
import selectors
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO, Any, cast

from dinah.core.errors import Refused
from dinah.features.maths.limits import memory_cap
from dinah.features.maths.protocol import refusal

log = logging.getLogger(__name__)

_MAX_CHILDREN = 4
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")  # what the interpreter may need to start


class Children:
    """A second child starts only while the first is busy, so that one slow formula holds nobody else up."""

    def __init__(self) -> None:
        self._idle: list[_Child] = []
        self._room = threading.Semaphore(_MAX_CHILDREN)
        atexit.register(self.close)

    def ask(self, problem: dict[str, Any], seconds: float) -> dict[str, Any]:
        ends_at = time.monotonic() + seconds
        if not self._room.acquire(timeout=seconds / 2):
            return refusal(Refused("maths.busy"))
        try:
            return self._ask(problem, ends_at)
        except TimeoutError:
            return refusal(Refused("maths.too_hard"))
        except (OSError, EOFError) as error:
            log.warning("maths process lost", extra={"error": type(error).__name__})
            return refusal(Refused("maths.unavailable"))
        finally:
            self._room.release()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    def _ask(self, problem: dict[str, Any], ends_at: float) -> dict[str, Any]:
        child = self._take()
        try:
            answer = child.ask(problem, ends_at)
        except BaseException:
            child.kill()
            raise
        if fault := answer.pop("fault", None):
            log.warning("maths failed", extra=fault)
        if answer.pop("spent", False):
            child.kill()
        else:
            self._idle.append(child)
        return answer

    def _take(self) -> "_Child":
        with suppress(IndexError):
            while not (child := self._idle.pop()).is_alive:
                child.kill()
            return child
        return _Child()


class _Child:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dinah-maths-")
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "PYTHONHASHSEED": "0",  # SymPy's path through a problem depends on the order of sets
            "MPLCONFIGDIR": self._folder.name,
            "MPL_IGNORE_SYSTEM_FONTS": "1",
            "OPENBLAS_NUM_THREADS": "1",  # each thread's buffers count against the memory cap
        }
        self._process = subprocess.Popen(  # noqa: S603  (our own module, and a number)
            [sys.executable, "-P", "-m", "dinah.features.maths.engine", str(memory_cap())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a warning may quote the formula
            env=environment,
            cwd=self._folder.name,
            start_new_session=True,
        )
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, problem: dict[str, Any], ends_at: float) -> dict[str, Any]:
        """Raises TimeoutError, and EOFError or OSError if the process has died."""
        request = {"problem": problem, "ends_at": time.time() + ends_at - time.monotonic()}
        self._input.write(json.dumps(request).encode() + b"\n")
        self._input.flush()
        line = b""
        with selectors.DefaultSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if not selector.select(ends_at - time.monotonic()):
                    raise TimeoutError
                if not (chunk := os.read(self._output.fileno(), 2**16)):
                    raise EOFError
                line += chunk
        return cast(dict[str, Any], json.loads(line))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()
        with suppress(OSError):
            self._input.close()
        self._folder.cleanup()
