import fcntl
import sys

import keeper
import pytest
from agent_files import names_in, write_files


@pytest.fixture
def run_keeper(monkeypatch):
    """`lines` is a generator, so it can look at the store between the lines that it sends."""

    def run(lines, max_bytes=1 << 30):
        monkeypatch.setattr(sys, "stdin", lines)
        keeper.main({"owner": "me", "max_bytes": max_bytes, "limits": None})

    return run


def test_a_named_tree_goes_at_once_and_the_rest_when_stdin_ends(run_keeper, capsys):
    seen = []

    def lines():
        seen.append(capsys.readouterr().out)
        write_files(keeper.TREES, {"me/0/file": "", "me/1/file": ""})
        yield "never-made\n"
        yield "0\n"
        seen.append(names_in(keeper.TREES / "me"))

    run_keeper(lines())
    assert seen == ["ready\n", [".lock", "1"]]
    assert names_in(keeper.TREES) == []


def test_an_empty_line_ends_the_keeper(run_keeper):
    lines = iter(["\n", "unread\n"])
    run_keeper(lines)
    assert (list(lines), names_in(keeper.TREES)) == (["unread\n"], [])


def test_a_finished_tree_starts_an_eviction(run_keeper, store_path):
    write_files(store_path, {"pnpm/file": "x" * 10_000})
    run_keeper(["0\n"], max_bytes=0)
    assert names_in(store_path / "pnpm") == []


def test_a_running_keepers_folder_is_not_taken_for_abandoned(run_keeper):
    seen = []

    def lines():
        keeper.remove_abandoned()
        seen.extend(names_in(keeper.TREES))
        yield "\n"

    run_keeper(lines())
    assert seen == ["me"]


def test_leftovers_of_ended_keepers_go_at_the_start(run_keeper, store_path):
    files = ["trees/dead/0/a", "trees/alive/.lock", "uv/.tmp1/a", "uv/wheels/a"]
    write_files(store_path, dict.fromkeys(files, ""))
    with (keeper.TREES / "alive/.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run_keeper([])
        # The unfinished download may belong to the process that is still running.
        assert names_in(store_path / "uv") == [".tmp1", "wheels"]
        assert names_in(keeper.TREES) == ["alive"]
    run_keeper([])
    assert (names_in(keeper.TREES), names_in(store_path / "uv")) == ([], ["wheels"])
