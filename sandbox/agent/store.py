"""Keeps the store under its size, dropping what was linked into a tree longest ago.

A running package is safe, because its tree has its own links to its files. An install is safe because it is
done again if an eviction overlapped it, so that neither has to wait for the other to finish.
"""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

STORE = Path("/store")
# The store's size when it was last measured, and then a line for what each install wrote.
GROWTH = STORE / ".growth"
# Locked while evicting. Its length counts the evictions.
EVICTIONS = STORE / ".evictions"
TRASH = STORE / ".trash"
# Leaving room spares the next installs another measurement.
KEPT_SHARE = 0.75


@contextlib.contextmanager
def no_eviction() -> Iterator[int]:
    with EVICTIONS.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield os.fstat(file.fileno()).st_size


def undisturbed(install: Callable[[], T]) -> T:
    with no_eviction() as before:
        pass
    result = install()
    with no_eviction() as after:
        return result if after == before else install()


def note_growth(size: int) -> None:
    with GROWTH.open("a") as file:
        file.write(f"{size}\n")


def keep_under(limit: int) -> None:
    with contextlib.suppress(OSError, ValueError):
        if sum(map(int, GROWTH.read_text().split())) <= limit:
            return
    # A full disk may take no line, and the next call then measures again.
    GROWTH.unlink(missing_ok=True)
    entries = sorted(cached())
    size = sum(size for _, size, _ in entries)
    if size > limit * KEPT_SHARE:
        with EVICTIONS.open("ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.truncate(os.fstat(file.fileno()).st_size + 1)
            for _, freed, path in entries:
                if size <= limit * KEPT_SHARE:
                    break
                remove(path)
                size -= freed
    note_growth(size)


def cached() -> Iterator[tuple[float, int, str]]:
    """The last use, size and path of each part that a client can do without. A new link sets the ctime."""
    for folder, subfolders, names in os.walk(STORE):
        if folder == str(STORE):
            subfolders[:] = [name for name in subfolders if name != "trees" and not name.startswith(".")]
            continue
        paths = [f"{folder}/{name}" for name in names if not name.endswith(".lock")]
        subfolders[:] = [name for name in subfolders if not name.startswith(".tmp")]
        # uv trusts an unpacked wheel to be whole.
        if folder.startswith(f"{STORE}/uv/archive-"):
            paths += [f"{folder}/{name}" for name in subfolders]
            subfolders.clear()
        for path in paths:
            with contextlib.suppress(OSError):
                inside = (f"{at}/{name}" for at, dirs, files in os.walk(path) for name in (*dirs, *files))
                stats = [os.lstat(part) for part in (path, *inside)]
                yield max(stat.st_ctime for stat in stats), 512 * sum(stat.st_blocks for stat in stats), path


def remove(path: str) -> None:
    with contextlib.suppress(OSError):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(TRASH, ignore_errors=True)
            os.rename(path, TRASH)
            shutil.rmtree(TRASH)
        else:
            os.unlink(path)
