"""Ends the process soon after Ctrl-C, even if a thread is waiting for a model or is inside one."""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

_GRACE_SECONDS = 3.0
_SHOW_CURSOR = b"\x1b[?25h\n"  # a spinner hides it


def stop_soon_after_interrupt(status: int = 0) -> None:
    """The program gets a moment to stop by itself. Cutting it short loses nothing that a crash would not."""
    # Python writes a signal's number here at once. Its handler waits for the main thread, which may be in a model.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    interrupted = threading.Event()

    def watch() -> None:
        while reader.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        interrupted.set()
        time.sleep(_GRACE_SECONDS)
        with suppress(OSError):
            if os.isatty(1):
                os.write(1, _SHOW_CURSOR)
        os._exit(status)

    def skip_teardown() -> None:
        """Python's would abort on a thread that is still inside an embedded model."""
        if interrupted.is_set():
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(status)

    atexit.register(skip_teardown)  # the first to be registered runs last
    threading.Thread(target=watch, name="stopping", daemon=True).start()
