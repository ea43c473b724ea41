import os
import threading
import time

import pytest
import store
from agent_files import names_in, write_files

# Random bytes, because a file system may compress others.
BLOCK = os.urandom(64 << 10)


def add_in_order(store_path, *names):
    for name in names:
        write_files(store_path, {name: BLOCK})
        # The ctime cannot be set, and its clock ticks as rarely as every 10 ms.
        time.sleep(0.012)


def test_the_least_recently_linked_files_go_until_three_quarters_of_the_limit(store_path, tree):
    add_in_order(store_path, "pnpm/a", "pnpm/b", "pnpm/c", "pnpm/d")
    os.link(store_path / "pnpm/a", tree / "a")
    store.keep_under(3 * len(BLOCK))
    assert names_in(store_path / "pnpm") == ["a", "d"]
    assert int(store.GROWTH.read_text()) == 2 * len(BLOCK)


def test_the_store_is_measured_only_when_recorded_growth_passes_the_limit(store_path):
    [cached] = write_files(store_path, {"pnpm/a": BLOCK})
    store.record_growth(60)
    store.record_growth(40)
    store.keep_under(100)
    assert cached.exists()
    store.record_growth(1)
    store.keep_under(100)
    assert not cached.exists()


def test_a_damaged_growth_file_is_replaced_by_a_measurement(store_path):
    write_files(store_path, {"pnpm/a": BLOCK, ".growth": b"12\n\xff\0"})
    store.keep_under(1 << 30)
    assert int(store.GROWTH.read_text()) == len(BLOCK)


def test_trees_locks_and_unfinished_downloads_are_never_evicted(store_path):
    kept = ["trees/owner/0/file", "uv/.lock", "uv/wheels/a.lock", "uv/.tmp1/file", ".lock"]
    paths = write_files(store_path, dict.fromkeys([*kept, "uv/wheels/a"], BLOCK))
    os.link(paths[-1], store_path / "trees/owner/0/linked")
    store.keep_under(0)
    assert [path.exists() for path in paths] == [True] * len(kept) + [False]
    assert (store_path / "trees/owner/0/linked").read_bytes() == BLOCK


def test_an_unpacked_wheel_is_evicted_whole_and_dated_by_its_newest_file(store_path):
    add_in_order(store_path / "uv/archive-v0", "used/a", "old/a", "old/sub/b", "used/b")
    store.keep_under(4 * len(BLOCK))
    assert names_in(store_path / "uv/archive-v0") == ["used"]
    assert names_in(store_path / "uv/archive-v0/used") == ["a", "b"]
    assert not store.TRASH.exists()


def test_eviction_does_not_follow_symlinks(store_path, tree):
    [outside] = write_files(tree, {"file": BLOCK})
    write_files(store_path, {"uv/archive-v0/wheel/file": BLOCK})
    for link in ("uv/link", "uv/archive-v0/link", "uv/archive-v0/wheel/link"):
        (store_path / link).symlink_to(tree)
    store.keep_under(0)
    assert not (store_path / "uv/archive-v0/wheel").exists()
    assert outside.read_bytes() == BLOCK


@pytest.mark.parametrize(("limit", "attempts"), [(1 << 30, 1), (0, 2)])
def test_an_install_is_repeated_once_if_an_eviction_overlapped_it(store_path, limit, attempts):
    calls = []

    def install():
        calls.append(write_files(store_path, {"pnpm/a": BLOCK}))
        store.record_growth(len(BLOCK))
        if len(calls) == 1:
            store.keep_under(limit)
        return len(calls)

    assert store.repeat_if_evicted(install) == attempts


def test_an_eviction_waits_while_evictions_are_blocked(store_path):
    [cached] = write_files(store_path, {"pnpm/a": BLOCK})
    eviction = threading.Thread(target=store.keep_under, args=(0,))
    with store.block_evictions() as before:
        eviction.start()
        eviction.join(0.05)
        assert cached.exists()
    eviction.join()
    with store.block_evictions() as after:
        assert (before, after, cached.exists()) == (0, 1, False)
