"""Lives as long as one toolsweep process, clears its trees from the store, and keeps the store small.

Its stdin closes when that process ends, however it ends. Other processes take a running keeper as the sign
that its owner is alive.
"""

import contextlib
import fcntl
import shutil
import sys
from typing import TypedDict

from store import STORE, keep_under

TREES = STORE / "trees"


class Duty(TypedDict):
    owner: str
    max_bytes: int


def remove_abandoned() -> None:
    """A tree folder whose lock can be taken has lost its keeper."""
    for folder in TREES.iterdir():
        try:
            with (folder / ".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            continue
        shutil.rmtree(folder, ignore_errors=True)
    if not any(TREES.iterdir()):
        for partial in (STORE / "uv").glob(".tmp*"):
            shutil.rmtree(partial, ignore_errors=True)


def main(duty: Duty) -> None:
    TREES.mkdir(exist_ok=True)
    own = TREES / duty["owner"]
    with (STORE / ".lock").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        remove_abandoned()
        own.mkdir()
        held = (own / ".lock").open("a")
        fcntl.flock(held, fcntl.LOCK_EX)
    print("ready", flush=True)
    for line in sys.stdin:
        if not line.strip():
            break
        shutil.rmtree(own / line.strip(), ignore_errors=True)
        with contextlib.suppress(OSError):
            keep_under(duty["max_bytes"])
    shutil.rmtree(own, ignore_errors=True)
