"""Keeps the store under its size limit by evicting the least recently linked files.

Eviction cannot break a running package, because its tree has its own hard links. It can break an
install in progress, so an install that overlapped an eviction is repeated. That way an eviction
need not wait for installs to finish.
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
# Evict down to this share of the limit, so that the next installs need not measure the store again.
KEPT_SHARE = 0.75


@contextlib.contextmanager
def block_evictions() -> Iterator[int]:
    """Blocks evictions while it is open, and gives the number of evictions so far."""
    with EVICTIONS.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield os.fstat(file.fileno()).st_size


def repeat_if_evicted(install: Callable[[], T]) -> T:
    with block_evictions() as before:
        pass
    result = install()
    with block_evictions() as after:
        return result if after == before else install()


def record_growth(size: int) -> None:
    with GROWTH.open("a") as file:
        file.write(f"{size}\n")


def keep_under(limit: int) -> None:
    with contextlib.suppress(OSError, ValueError):
        if sum(map(int, GROWTH.read_text().split())) <= limit:
            return
    # Delete it first: if the disk is too full to record the size, the next call measures again.
    GROWTH.unlink(missing_ok=True)
    entries = sorted(evictable_entries())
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
    record_growth(size)


def evictable_entries() -> Iterator[tuple[float, int, str]]:
    """The last use, size and path of each cache entry that pnpm or uv can download again.

    The last use is the ctime, which changes whenever a file is linked into a tree.
    """
    for folder, subfolders, names in os.walk(STORE):
        if folder == str(STORE):
            subfolders[:] = [
                name for name in subfolders if name != "trees" and not name.startswith(".")
            ]
            continue
        paths = [f"{folder}/{name}" for name in names if not name.endswith(".lock")]
        subfolders[:] = [name for name in subfolders if not name.startswith(".tmp")]
        # uv does not notice files missing from an unpacked wheel, so each is evicted as a whole.
        if folder.startswith(f"{STORE}/uv/archive-"):
            paths += [f"{folder}/{name}" for name in subfolders]
            subfolders.clear()
        for path in paths:
            with contextlib.suppress(OSError):
                inside = (
                    f"{at}/{name}" for at, dirs, files in os.walk(path) for name in (*dirs, *files)
                )
                stats = [os.lstat(part) for part in (path, *inside)]
                yield (
                    max(stat.st_ctime for stat in stats),
                    512 * sum(stat.st_blocks for stat in stats),
                    path,
                )


def remove(path: str) -> None:
    with contextlib.suppress(OSError):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(TRASH, ignore_errors=True)
            os.rename(path, TRASH)
            shutil.rmtree(TRASH)
        else:
            os.unlink(path)
