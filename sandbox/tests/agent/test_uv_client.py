"""Runs the real uv against a loopback index."""

import base64

import pytest
import uv_client
from agent_files import write_files
from job import InstallError
from python_packages import publish_source, publish_wheel


def install(job, tree, requirement="demo"):
    uv_client.uv_install(job, ["--target", str(tree)], [requirement])
    return sorted(path.stem for path in tree.glob("*.dist-info"))


@pytest.mark.parametrize(
    ("authorization", "sent"),
    [
        (f"Basic {base64.b64encode(b'ann:p:w').decode()}", b"ann:p:w"),
        ("Bearer token", b"__token__:token"),
    ],
)
def test_credentials_reach_the_index(job, tree, index, authorization, sent):
    job["registry"]["authorization"] = authorization
    publish_wheel(index, "demo")
    assert install(job, tree) == ["demo-1.0"]
    assert index.requests[-1][2] == f"Basic {base64.b64encode(sent).decode()}"


def test_releases_after_the_date_are_left_out_and_files_are_hard_links(job, tree, index):
    job["before"] = "2024-06-01T00:00:00Z"
    for version, year in (("1.0", 2024), ("2.0", 2025)):
        uploaded = {"upload-time": f"{year}-01-01T00:00:00Z"}
        publish_wheel(index, "demo", version, {"demo.py": ""}, **uploaded)
    assert install(job, tree) == ["demo-1.0"]
    assert (tree / "demo.py").stat().st_nlink == 2


def test_a_source_archive_is_never_built(job, tree, index):
    publish_source(index, "demo", {"setup.py": f"open('{tree}/ran', 'w')"})
    with pytest.raises(InstallError, match="no usable wheels"):
        install(job, tree)
    assert not (tree / "ran").exists()


def test_a_requirement_is_never_taken_as_an_option(job, tree, index):
    with pytest.raises(InstallError, match="Failed to parse: `--help`"):
        install(job, tree, "--help")


def test_a_pre_release_that_a_dependency_asks_for_is_installed(job, tree, index):
    publish_wheel(index, "demo", metadata="Requires-Dist: lib>=2.0a1\n")
    publish_wheel(index, "lib", "1.0")
    publish_wheel(index, "lib", "2.0a1")
    assert install(job, tree) == ["demo-1.0", "lib-2.0a1"]


@pytest.mark.parametrize(("log", "calls"), [("try --prerelease=allow", 2), ("other", 1)])
def test_only_the_pre_release_hint_causes_a_second_try(job, tree, monkeypatch, log, calls):
    [uv] = write_files(tree, {"uv": f'#!/bin/sh\necho "$*" >> {tree}/calls; echo {log}; exit 1'})
    uv.chmod(0o755)
    monkeypatch.setattr(uv_client, "UV", str(uv))
    with pytest.raises(InstallError, match=log):
        install(job, tree)
    lines = (tree / "calls").read_text().splitlines()
    assert ["--prerelease=allow" in line for line in lines] == [False, True][:calls]
