"""npm and uv are shell scripts here, which print how they were called."""

import os
import subprocess

import pytest
from agent_files import script_command, write_files

FAILED = "toolsweep: the build failed"
CLIENT = """#!/bin/sh
echo "${0##*/} $* | $PWD | $npm_config_nodedir$PYTHONPATH | stdin=$(cat)"
exit $CLIENT_STATUS
"""


@pytest.fixture
def build(tmp_path):
    for client in write_files(tmp_path, {"bin/npm": CLIENT, "bin/uv": CLIENT}):
        client.chmod(0o755)
    (tmp_path / "pkg").mkdir()

    def run(files, status=0):
        write_files(tmp_path / "source", files)
        paths = {"/pkg": tmp_path / "pkg", "/source": tmp_path / "source"}
        done = subprocess.run(
            [*script_command("build.py", paths), "cat"],
            env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "CLIENT_STATUS": str(status)},
            input="request\n",
            capture_output=True,
            text=True,
            timeout=20,
        )
        # The server, here `cat`, always starts, and no build step uses its stdin or stdout.
        assert (done.returncode, done.stdout) == (0, "request\n")
        return done.stderr.replace(str(tmp_path), "").splitlines()

    return run


def test_npm_scripts_run_offline_in_the_copy(build, tmp_path):
    npm = "npm rebuild --offline --no-update-notifier --foreground-scripts"
    assert build({"node_modules/demo/index.js": "code"}) == [f"{npm} | /pkg | /opt/node | stdin="]
    assert (tmp_path / "pkg/node_modules/demo/index.js").read_text() == "code"


def test_dependencies_are_built_first_and_each_with_its_own_tools(build):
    log = build({"sources/0/a-1.tar.gz": "", "sources/1/b-1.zip": "", "sources/1/tools/x.py": ""})
    uv = "uv pip install --offline --no-index --no-deps --no-build-isolation --reinstall"
    uv += " --python /pkg/venv/bin/python"
    assert log == [
        f"{uv} /pkg/sources/1/b-1.zip | /pkg | /pkg/sources/1/tools | stdin=",
        f"{uv} /pkg/sources/0/a-1.tar.gz | /pkg | /pkg/sources/0/tools | stdin=",
    ]


def test_a_failed_step_is_reported_and_ends_the_build(build):
    log = build({"sources/0/a-1.zip": "", "sources/1/b-1.zip": ""}, status=1)
    assert log[1:] == [FAILED]


def test_a_failed_copy_is_reported(build):
    assert build({})[1:] == [FAILED]


def test_symlinks_are_copied_as_links(build, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/link").symlink_to("../bin/npm")
    assert build({}) == []
    assert os.readlink(tmp_path / "pkg/link") == "../bin/npm"


def test_a_script_that_fails_is_reported_and_does_not_stop_npm(build, tmp_path):
    build({"node_modules/demo/index.js": ""})
    done = subprocess.run([tmp_path / "pkg/script-shell", "-c", "exit 3"], capture_output=True)
    assert (done.returncode, done.stderr.decode().strip()) == (0, FAILED)
