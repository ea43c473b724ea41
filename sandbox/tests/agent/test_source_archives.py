import json
import random
import tarfile
import time
import zipfile

import pytest
import source_archives
from agent_files import names_in, write_files
from job import InstallError, TooLargeError
from python_packages import publish, publish_source, publish_wheel, tar_bytes, zip_bytes
from source_archives import Source

NO_TOOLS = "[build-system]\nrequires = []\n"


def metadata_of(tree, filename, body):
    source = Source("demo", "1.0", write_files(tree, {filename: body})[0])
    source_archives.read_metadata(source)
    return source.texts


def wheel_files(texts):
    wheel = source_archives.metadata_only_wheel(Source("my-demo", "1.0", None, texts))
    assert wheel.name == "my_demo-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        return {name.split("/")[1]: archive.read(name).decode() for name in archive.namelist()}


def check_requirement(requirement):
    return source_archives.require_from_index(Source("demo", "1.0", None), [requirement])


@pytest.fixture
def install_without_wheel(job, tree, monkeypatch):
    """Skips uv, which is slow to start for each of many archives."""

    def uv_install(job, destination, requirements):
        if requirements == ["demo==1.0"]:
            raise InstallError("demo==1.0 has no usable wheels")

    monkeypatch.setattr(source_archives, "uv_install", uv_install)
    return lambda: source_archives.install_with_sources(job, tree, ["demo==1.0"])


def test_real_uv_installs_dependencies_and_tools_without_a_build(job, tree, index):
    project = "[project]\ndependencies = ['lib>=1']\nscripts = {serve = 'demo:main'}\n"
    files = {"pyproject.toml": f"{project}[build-system]\nrequires = ['tool']"}
    publish_source(index, "demo", {**files, "setup.py": f"open('{tree}/ran', 'w')"})
    publish_source(index, "lib", {"pyproject.toml": NO_TOOLS}, "1.5")
    publish_wheel(index, "tool", files={"tool.py": ""})
    source_archives.install_with_sources(job, tree, ["demo==1.0"])
    installed = sorted(path.stem for path in tree.glob("venv/lib/*/*/*.dist-info"))
    assert installed == ["demo-1.0", "lib-1.5"]
    assert names_in(tree) == ["sources", "venv"]
    assert names_in(tree / "sources/0") == ["demo-1.0.tar.gz", "tools"]
    assert names_in(tree / "sources/1") == ["lib-1.5.tar.gz"]
    assert (tree / "sources/0/tools/tool.py").exists()
    assert (tree / "venv/bin/serve").exists()


def test_at_most_five_archives_are_downloaded(job, tree, index):
    for n in range(6):
        needs = f"Requires-Dist: p{n + 1}==1.0\n"
        publish_source(index, f"p{n}", {"PKG-INFO": needs, "pyproject.toml": NO_TOOLS})
    with pytest.raises(InstallError, match=r"p5==1\.0 has no usable wheels"):
        source_archives.install_with_sources(job, tree, ["p0==1.0"])
    assert names_in(tree / "sources") == ["0", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("version", "before", "chosen"),
    [(None, None, "3.0"), ("1.0", None, "1.0"), (None, "2022-06-01T00:00:00Z", "2.0")],
)
def test_the_archive_is_chosen_by_version_and_date(job, tree, index, version, before, chosen):
    job["before"] = before
    names = {2: "demo-2.0.zip", 3: "demo-3.0.tar.gz", 1: "demo-1.0.tar.gz", 4: "demo-4.0.exe"}
    for n, name in names.items():
        publish(index, "demo", name, f"{n}.0".encode(), **{"upload-time": f"202{n}-01-01T00:00Z"})
    source = source_archives.download(job, "demo", version, tree)
    assert (source.version, source.archive.read_text()) == (chosen, chosen)


def test_an_html_index_with_relative_links_is_read(job, tree, index):
    page = b'<a href="x">demo-1.0.zip</a><a class="a" href="../f?a=1&amp;b=2">\n demo-2.0.zip</a>'
    index.pages.update({"/simple/demo/": (200, {}, page), "/simple/f?a=1&b=2": (200, {}, b"two")})
    assert source_archives.download(job, "demo", None, tree).archive.read_text() == "two"


@pytest.mark.parametrize(
    ("filename", "fields", "message"),
    [
        ("../demo-1.0.zip", {}, "neither a wheel"),
        ("demo-1.0.zip", {"hashes": {"sha256": "0" * 64}}, "does not match"),
        ("demo-1.0.zip", {"url": "/missing"}, "error sending request: HTTP Error 404"),
    ],
)
def test_a_bad_index_entry_saves_no_file(job, tree, index, filename, fields, message):
    publish(index, "demo", filename, b"body", **fields)
    with pytest.raises(InstallError, match=message):
        source_archives.download(job, "demo", "1.0", tree)
    assert list(tree.parent.rglob("*.zip")) == []


def test_a_file_url_is_refused(job, tree):
    [secret] = write_files(tree, {"secret": "secret"})
    with pytest.raises(InstallError, match="refused: "):
        source_archives.get(job, secret.as_uri(), "*/*")


def test_credentials_go_only_to_the_registry_and_follow_no_redirect(job, index, start_server):
    job["registry"]["authorization"] = "Bearer token"
    other = start_server()
    other.pages["/file"] = (200, {}, b"body")
    index.pages["/file"] = (302, {"Location": f"{other.url}/file"}, b"")
    for server in (index, other):
        assert source_archives.get(job, f"{server.url}/file", "*/*") == b"body"
    assert index.requests == [("GET", "/file", "Bearer token")]
    assert other.requests == [("GET", "/file", None)] * 2


def test_the_download_size_limit(job, index, monkeypatch):
    monkeypatch.setattr(source_archives, "MAX_ARCHIVE_BYTES", 4)
    index.pages.update({"/at": (200, {}, b"1234"), "/over": (200, {}, b"123456789")})
    assert source_archives.get(job, f"{index.url}/at", "*/*") == b"1234"
    with pytest.raises(TooLargeError):
        source_archives.get(job, f"{index.url}/over", "*/*")


@pytest.mark.parametrize(("filename", "pack"), [("a.zip", zip_bytes), ("a.tar.gz", tar_bytes)])
def test_only_small_top_level_metadata_is_read_and_nothing_is_unpacked(tree, filename, pack):
    files = {
        "d/PKG-INFO": b"Name: d\xe9mo",
        "d/pyproject.toml": "#" * ((1 << 20) + 1),
        "d/src/d.egg-info/requires.txt": "#" * (1 << 20),
        "d/vendor/x/PKG-INFO": "nested",
        "../escaped": "x",
        f"{tree.parent}/escaped": "x",
    }
    texts = metadata_of(tree, filename, pack(files))
    assert texts == {"PKG-INFO": "Name: d\ufffdmo", "requires.txt": "#" * (1 << 20)}
    assert names_in(tree) == [filename]
    assert not (tree.parent / "escaped").exists()


def test_links_in_a_tar_archive_are_not_followed(tree):
    [secret] = write_files(tree, {"secret": "secret"})
    links = [
        ("d/PKG-INFO", tarfile.SYMTYPE, str(secret)),
        ("d/pyproject.toml", tarfile.LNKTYPE, "d/other"),
    ]
    assert metadata_of(tree, "a.tar.gz", tar_bytes({"d/other": "other"}, links)) == {}


@pytest.mark.parametrize(
    "pyproject", ["[", "project = 1", "[project]\ndependencies = [1]", "build-system.requires = 1"]
)
def test_a_damaged_pyproject_fails_the_install(index, install_without_wheel, pyproject):
    publish_source(index, "demo", {"pyproject.toml": pyproject})
    with pytest.raises(InstallError, match="the source archive of demo cannot be read"):
        install_without_wheel()


@pytest.mark.parametrize("table", ["[build-system]\nrequires", "[project]\ndependencies"])
def test_a_url_among_tools_or_dependencies_is_refused(index, install_without_wheel, table):
    publish_source(index, "demo", {"pyproject.toml": f"{table} = ['a @ https://example.com/a']"})
    with pytest.raises(InstallError, match=r"refused: demo takes a @ https://example\.com/a "):
        install_without_wheel()


@pytest.mark.parametrize(
    "requirement",
    ["a@https://example.com", "git+ssh://example.com", "./a", "/a", "-e .", "a\nb", ""],
)
def test_requirements_from_outside_the_index_are_refused(requirement):
    with pytest.raises(InstallError, match="refused: "):
        check_requirement(requirement)


def test_random_requirements_pass_until_a_url_is_added():
    rng = random.Random(7)
    for _ in range(300):
        name = rng.choice(["a", "Z.b_c-2", "a.zipped", "a.tar.b"]) + rng.choice(
            ["", "[x]", " [x, y-z]"]
        )
        limit = rng.choice(["", "==1.*", " >=1, !=2+b", " (~=1!2.0)"])
        marker = rng.choice(["", "; os_name == 'posix'", ' ;python_version<"4"'])
        assert check_requirement(name + limit + marker) == [name + limit + marker]
        with pytest.raises(InstallError, match="refused: "):
            check_requirement(name + rng.choice(["@", " @ "]) + "https://example.com/a" + marker)


def test_dependencies_come_from_the_first_file_that_lists_any():
    texts = {
        "PKG-INFO": "Requires-Dist: a\nRequires-Dist: b; extra == 'x'\n",
        "pyproject.toml": "[project]\ndependencies = ['c']",
        "requires.txt": "d\n# comment\n\n[x]\ne\n",
    }
    for name, need in zip(list(texts), "acd", strict=True):
        assert wheel_files(texts)["METADATA"] == (
            f"Metadata-Version: 2.1\nName: my-demo\nVersion: 1.0\nRequires-Dist: {need}\n\n"
        )
        del texts[name]


def test_the_wheel_keeps_the_readme_and_prefers_generated_entry_points():
    texts = {"PKG-INFO": "Name: x\n\nRead\n\nme", "pyproject.toml": "project.scripts.a = 'b:c'"}
    files = wheel_files(texts)
    assert files["METADATA"].endswith("Version: 1.0\n\nRead\n\nme")
    assert files["entry_points.txt"] == "[console_scripts]\na = b:c\n"
    assert wheel_files({**texts, "entry_points.txt": "own"})["entry_points.txt"] == "own"


def test_the_wheels_path_depends_on_its_contents():
    sources = [Source("demo", "1.0", None, {"requires.txt": need}) for need in "aab"]
    first, same, other = map(source_archives.metadata_only_wheel, sources)
    assert first == same != other


@pytest.mark.parametrize("kind", ["tar", zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_randomly_damaged_archive_is_read_or_fails_the_install(tree, kind):
    rng = random.Random(8)
    files = {"d/PKG-INFO": rng.randbytes(100).hex()}
    whole = tar_bytes(files) if kind == "tar" else zip_bytes(files, kind)
    failures = 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        try:
            metadata_of(tree, "a.tar.gz" if kind == "tar" else "a.zip", bytes(damaged))
        except InstallError as error:
            assert str(error).startswith("the source archive of demo cannot be read: ")
            failures += 1
    assert failures > 50


def test_an_encrypted_zip_fails_the_install(index, install_without_wheel):
    body = bytearray(zip_bytes({"d/PKG-INFO": ""}))
    # The lowest flag bit of the central directory's entry means "encrypted".
    body[body.index(b"PK\x01\x02") + 8] |= 1
    publish(index, "demo", "demo-1.0.zip", bytes(body))
    with pytest.raises(InstallError, match=r"cannot be read: .*encrypted"):
        install_without_wheel()


@pytest.mark.parametrize(
    "reply",
    [
        b"not http\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n64\r\nshort",
    ],
)
def test_a_broken_reply_is_the_registrys_failure(job, index, reply):
    index.pages["/file"] = reply
    with pytest.raises(InstallError, match="error sending request"):
        source_archives.get(job, f"{index.url}/file", "*/*")


@pytest.mark.parametrize(
    "page",
    [
        {},
        {"files": [1]},
        {"files": [{"url": "x"}]},
        {"files": [{"filename": "demo-1.0.zip"}]},
        {"files": [{"filename": "demo-1.0.zip", "url": ".", "hashes": None}]},
    ],
)
def test_an_index_page_of_the_wrong_shape_fails_the_install(index, install_without_wheel, page):
    index.pages["/simple/demo/"] = (200, {}, json.dumps(page).encode())
    with pytest.raises(InstallError, match="cannot be read"):
        install_without_wheel()


@pytest.mark.parametrize("suffix", ["whl", "zip", "tar.gz", "tgz", "tar", "tar.bz2", "tar.zst"])
def test_a_file_name_is_no_requirement(suffix):
    for rest in ("", "[x]", " ; os_name == 'posix'"):
        for stem in ("a-1", "a-1+local", "a b"):
            with pytest.raises(InstallError, match="refused: "):
                check_requirement(f"{stem}.{suffix}{rest}")


def test_a_long_requirement_is_refused_quickly():
    start = time.process_time()
    with pytest.raises(InstallError, match="refused: "):
        check_requirement("a" * 20_000 + " " * 20_000 + "@")
    assert time.process_time() - start < 0.5


def test_an_archive_made_on_windows_keeps_its_readme(tree):
    body = zip_bytes({"d/PKG-INFO": "Name: demo\r\nRequires-Dist: a\r\n\r\nRead me\r\n"})
    metadata = wheel_files(metadata_of(tree, "a.zip", body))["METADATA"]
    assert metadata.endswith("\nRequires-Dist: a\n\nRead me\n")
