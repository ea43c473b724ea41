import os

import job as job_module
import pytest
from agent_files import write_files
from job import license_name, read_inside, replace_file, use_network


@pytest.mark.parametrize(
    ("declared", "name"),
    [(" MIT\n", "MIT"), ({"type": "ISC"}, "ISC"), ("x" * 100, "x" * 100)],
)
def test_licence_names(declared, name):
    assert license_name(declared) == name


@pytest.mark.parametrize(
    "declared", ["", "UNKNOWN", "x" * 101, "a\nb", "\x1b[0m", "©", None, 3, ["MIT"], {"type": {}}]
)
def test_values_that_are_no_licence_name(declared):
    assert license_name(declared) is None


@pytest.mark.parametrize(
    ("content", "limit", "text"),
    [
        (b"abcdef", 3, "abc"),
        (b"\xef\xbb\xbf{}", 10, "{}"),
        (b"a\xffb", 10, "a\ufffdb"),
        ("aé".encode(), 2, "a\ufffd"),
    ],
)
def test_read_inside_decodes_the_start_of_a_file(tree, content, limit, text):
    [path] = write_files(tree, {"file": content})
    assert read_inside(tree, path, limit) == text


def test_read_inside_follows_only_links_that_stay_in_the_tree(tree, tmp_path):
    write_files(tmp_path, {"tree/own": "own", "tree-next/secret": "secret"})
    (tree / "inner").symlink_to("own")
    (tree / "outer").symlink_to("../tree-next/secret")
    (tree / "folder").symlink_to(tmp_path / "tree-next")
    names = ["inner", "outer", "folder/secret", "../tree-next/secret"]
    assert [read_inside(tree, tree / name, 10) for name in names] == ["own", "", "", ""]


@pytest.mark.parametrize("name", ["missing", ".", "pipe", "a\0b", "\ud800", "x" * 300], ids=ascii)
def test_read_inside_gives_nothing_for_what_is_no_file(tree, name):
    os.mkfifo(tree / "pipe")
    assert read_inside(tree, tree / name, 10) == ""


def test_replace_file_leaves_link_targets_unchanged(tree):
    [cached] = write_files(tree, {"cached": "old"})
    os.link(cached, tree / "hard")
    (tree / "soft").symlink_to(cached)
    for path in (tree / "hard", tree / "soft", tree / "new"):
        replace_file(path, b"new", 0o755)
        assert (path.read_text(), path.lstat().st_mode) == ("new", 0o100755)
    assert cached.read_text() == "old"


def test_the_hosts_trust_roots_are_added_to_the_images(tmp_path, monkeypatch):
    [image] = write_files(tmp_path, {"image.pem": "IMAGE"})
    monkeypatch.setattr(job_module, "IMAGE_TRUST_ROOTS", image)
    monkeypatch.setattr(job_module, "ALL_TRUST_ROOTS", tmp_path / "all.pem")
    use_network({"trust": "HOST", "proxies": {}})
    assert (tmp_path / "all.pem").read_text() == "HOST\nIMAGE"
    assert os.environ["SSL_CERT_FILE"] == os.environ["NODE_EXTRA_CA_CERTS"] == f"{tmp_path}/all.pem"


def test_proxies_alone_leave_the_trust_roots_unchanged():
    use_network({"trust": "", "proxies": {"https_proxy": "http://proxy.invalid"}})
    assert os.environ["https_proxy"] == "http://proxy.invalid"
    assert "SSL_CERT_FILE" not in os.environ


def test_read_inside_gives_nothing_for_a_symlink_loop(tree):
    (tree / "loop").symlink_to("loop")
    assert read_inside(tree, tree / "loop", 10) == ""


def test_replace_file_replaces_a_folder_but_not_the_target_of_a_link_to_one(tree):
    [_, kept] = write_files(tree, {"folder/file": "", "target/file": "kept"})
    (tree / "link").symlink_to("target")
    for path in (tree / "folder", tree / "link"):
        replace_file(path, b"new")
        assert path.read_text() == "new"
    assert kept.read_text() == "kept"
