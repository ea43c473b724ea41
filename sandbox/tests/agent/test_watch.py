import os

import pytest
import watch
from agent_files import names_in, write_files
from job import InstallError, TooLargeError


def run(script, cwd, max_bytes=1 << 20):
    watch.run_client(["sh", "-c", script], max_bytes, {"ADDED": "added"}, cwd)


def test_the_client_gets_its_folder_and_both_environments(tree):
    run('echo "$ADDED $LANG" > out', tree)
    assert (tree / "out").read_text() == "added C.UTF-8\n"


def test_a_failure_carries_stdout_and_stderr_even_if_they_are_not_utf8(tree):
    with pytest.raises(InstallError, match=r"^out\nerr\ufffd$"):
        run(r"echo out; printf 'err\377' >&2; exit 3", tree)


def test_only_the_last_8000_bytes_of_the_log_are_kept(tree):
    with pytest.raises(InstallError) as raised:
        run("printf 'start%09000dend' 0; exit 1", tree)
    assert str(raised.value) == "0" * 7997 + "end"


def test_one_file_cannot_pass_twice_the_limit(tree):
    with pytest.raises(TooLargeError):
        run("exec head -c 100000 /dev/zero > big", tree, max_bytes=1000)
    assert (tree / "big").stat().st_size <= 2000


@pytest.mark.parametrize(("signal", "error"), [("KILL", TooLargeError), ("TERM", InstallError)])
def test_only_a_kill_counts_as_running_out_of_memory(tree, signal, error):
    with pytest.raises(error):
        run(f"kill -{signal} $$", tree)


def test_a_client_over_the_limit_is_ended_and_only_its_unfinished_download_removed(
    store_path, tree
):
    write_files(store_path, {"uv/.tmpOwn/sub/a": "", "uv/.tmpOther/a": "", "uv/done/a": ""})
    write_files(tree, {".tmpOutside/a": ""})
    script = f"""
        echo $$ > {tree}/pid
        exec 3> .tmpOwn/sub/a 4< done/a 5< {tree}/.tmpOutside/a
        printf %0150000d 0 >&3
        exec sleep 5
    """
    with pytest.raises(TooLargeError):
        run(script, store_path / "uv", max_bytes=100_000)
    assert names_in(store_path / "uv") == [".tmpOther", "done"]
    assert (tree / ".tmpOutside/a").exists()
    assert not os.path.exists(f"/proc/{int((tree / 'pid').read_text())}")


def test_a_process_that_does_not_exist_has_written_nothing():
    assert watch.bytes_written(2**31) == 0


def test_tree_size_counts_nested_files_but_not_link_targets(tree, tmp_path):
    write_files(tmp_path, {"tree/a/b/file": os.urandom(1 << 18), "big/file": os.urandom(1 << 20)})
    (tree / "outside").symlink_to(tmp_path / "big")
    (tree / "a/loop").symlink_to(tree)
    assert 1 << 18 <= watch.tree_size(tree) < 1 << 19
