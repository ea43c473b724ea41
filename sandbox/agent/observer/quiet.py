"""Waits until the package has done what it set out to do."""

import contextlib
import glob
import time

from channel import quiet_seconds

STEP_SECONDS = 0.005


def is_busy(thread_folder: str) -> bool:
    """A thread that computes, or that the tracer holds, is about to do more."""
    with contextlib.suppress(OSError), open(f"{thread_folder}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2][:1] in b"RDt"
    return False


def anything_runs() -> bool:
    threads = glob.glob("/proc/[0-9]*/task/*")
    return any(is_busy(folder) for folder in threads if not folder.startswith("/proc/1/"))


def settle(at_most_seconds: float) -> None:
    until = time.monotonic() + at_most_seconds
    calm_looks = 0
    while calm_looks < 2 and time.monotonic() < until:
        time.sleep(STEP_SECONDS)
        is_calm = quiet_seconds() >= STEP_SECONDS and not anything_runs()
        calm_looks = calm_looks + 1 if is_calm else 0
