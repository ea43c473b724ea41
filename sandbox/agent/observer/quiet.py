"""Waits until the package has done what it set out to do."""

import contextlib
import glob
import time

from channel import quiet_seconds

STEP_SECONDS = 0.005


def anything_runs() -> bool:
    """A thread that computes, or that the tracer holds, is about to do more."""
    for path in glob.glob("/proc/[0-9]*/task/*/stat"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            state = file.read().rpartition(b") ")[2][:1]
            if state in b"RDt" and not path.startswith("/proc/1/"):
                return True
    return False


def settle(at_most_seconds: float) -> None:
    until = time.monotonic() + at_most_seconds
    calm_looks = 0
    while calm_looks < 2 and time.monotonic() < until:
        time.sleep(STEP_SECONDS)
        is_calm = quiet_seconds() >= STEP_SECONDS and not anything_runs()
        calm_looks = calm_looks + 1 if is_calm else 0
