"""Removes one toolsweep process's finished trees, and keeps the store under its size limit.

Each line of stdin names a finished tree. An empty line or the end of stdin removes all of that
process's trees and ends the keeper. Stdin closes even if the process is killed, so other toolsweep
processes can tell from a running keeper that its owner is still running.
"""

import contextlib
import fcntl
import shutil
import sys
from typing import TypedDict

import canary
from store import STORE, keep_under

TREES = STORE / "trees"


class KeeperJob(TypedDict):
    owner: str
    max_bytes: int
    # Those of this container, if they are to be proved.
    limits: canary.Limits | None


def remove_abandoned() -> None:
    """Removes the folders of keepers that have ended. A running keeper holds its folder's lock."""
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


def main(job: KeeperJob) -> None:
    if job["limits"] and (failures := list(canary.failures(job["limits"]))):
        print("unconfined:", ", and ".join(failures), flush=True)
        return
    TREES.mkdir(exist_ok=True)
    own = TREES / job["owner"]
    with (STORE / ".lock").open("a") as store_lock:
        fcntl.flock(store_lock, fcntl.LOCK_EX)
        remove_abandoned()
        own.mkdir()
        own_lock = (own / ".lock").open("a")
        fcntl.flock(own_lock, fcntl.LOCK_EX)
    print("ready", flush=True)
    for line in sys.stdin:
        if not line.strip():
            break
        shutil.rmtree(own / line.strip(), ignore_errors=True)
        with contextlib.suppress(OSError):
            keep_under(job["max_bytes"])
    shutil.rmtree(own, ignore_errors=True)
