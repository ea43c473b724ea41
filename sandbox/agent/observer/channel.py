"""The observer's one way to toolsweep: JSON lines on the container's stderr.

No other process holds that stream, and none can open it, so a package cannot forge a line.
"""

import contextlib
import json
import sys
import threading
import time
from collections.abc import Iterator

_lock = threading.Lock()
_last_event = time.monotonic()
_unfinished = 0


def report(kind: str, value: object = None) -> None:
    global _last_event
    line = json.dumps({kind: value}, ensure_ascii=False).encode("utf-8", "replace") + b"\n"
    with _lock:
        sys.stderr.buffer.write(line)
        sys.stderr.buffer.flush()
        _last_event = time.monotonic()


@contextlib.contextmanager
def expecting_more() -> Iterator[None]:
    """The container does not count as quiet meanwhile."""
    global _unfinished, _last_event
    with _lock:
        _unfinished += 1
    try:
        yield
    finally:
        with _lock:
            _unfinished -= 1
            _last_event = time.monotonic()


def quiet_seconds() -> float:
    return 0 if _unfinished else time.monotonic() - _last_event


@contextlib.contextmanager
def failure_is_a_gap(part: str) -> Iterator[None]:
    """A part of the observer that stops must not read as a package that did nothing."""
    try:
        yield
    except Exception as error:
        report("gap", f"{part} failed ({type(error).__name__})")
