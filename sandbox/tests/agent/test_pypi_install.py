import os
import random

import pypi_install
import pytest
import uv_client
from agent_files import write_files
from job import InstallError
from pypi_install import PYTHON
from python_packages import publish_wheel


@pytest.fixture
def site(tree, job):
    return tree / f"venv/lib/python{job['python']}/site-packages"


@pytest.fixture
def without_uv(monkeypatch):
    """For trees that the test writes itself, because uv would refuse or repair them."""
    monkeypatch.setattr(uv_client, "UV", "true")


def test_a_real_install_is_described_and_runs_no_package_code(job, tree, site, index):
    job.update(extras=["cli"], held_back=["lib<2"])
    hook = f"import os; os.mkdir('{tree}/ran')"
    files = {
        "demo/__init__.py": hook,
        "demo/__main__.py": "import lib",
        "demo.pth": f"# comment\nfolder\n{hook}\n",
        "demo-1.0.dist-info/entry_points.txt": "[console_scripts]\nserve = demo:main\n",
    }
    metadata = "License: MIT\nProvides-Extra: cli\nRequires-Dist: lib; extra == 'cli'\n\nRead me é"
    publish_wheel(index, "demo", files=files, metadata=metadata)
    for version in ("1.0", "2.0"):
        publish_wheel(index, "lib", version, {"lib.py": "'__main__'"})
    installed, own_files = pypi_install.install(job, tree)
    assert installed == {
        "entries": [
            {"name": "serve", "command": [PYTHON, "/pkg/venv/bin/serve"], "declared": True},
            {"name": "-m demo", "command": [PYTHON, "-m", "demo"], "declared": False},
        ],
        "dependencies": ["demo@1.0", "lib@1.0"],
        "readme": "Read me é",
        "extras": ["cli"],
        "has_install_scripts": False,
        "own_scripts": {"demo.pth": hook},
        "license": "MIT",
        "parents": {"lib": "demo"},
        "requires": {"lib": {"runs_at_install": False}},
    }
    assert site / "demo/__init__.py" in own_files
    assert site / "lib.py" not in own_files
    assert len(list(site.glob("__pycache__/lib.*.pyc"))) == 1
    assert not (tree / "ran").exists()


def test_a_wheel_of_another_name_fails(job, tree, site, without_uv):
    write_files(site, {"other-1.0.dist-info/RECORD": ""})
    with pytest.raises(InstallError, match="another name"):
        pypi_install.install(job, tree)


def test_recorded_paths_outside_the_environment_are_dropped(job, tree, site, without_uv):
    record = '/outside.py,,\n../../../../out.py,,\n\n"a,b.txt",,\r\n'
    metadata = b"Provides-Extra: a\r\nProvides-Extra: --b\r\n\r\nText\xff\r\nProvides-Extra: c"
    write_files(site / "Demo-1.0.dist-info", {"RECORD": record, "METADATA": metadata})
    installed, own_files = pypi_install.install(job, tree)
    assert own_files == [site / "a,b.txt"]
    assert (installed["extras"], installed["readme"]) == (["a"], "Text\ufffd\nProvides-Extra: c")


def test_metadata_is_read_up_to_150000_bytes(job, tree, site, without_uv):
    write_files(site, {"demo-1.0.dist-info/METADATA": "A: b\n\n" + "x" * 200_000})
    assert pypi_install.install(job, tree)[0]["readme"] == "x" * (150_000 - 6)


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ("License: BSD\nLicense-Expression: MIT OR ISC", "MIT OR ISC"),
        ("License: UNKNOWN\nClassifier: License :: OSI Approved :: MIT License", "MIT"),
        ("License: Copyright\n        and the whole text", None),
        ("License-File: LICENSE\nSummary: License: MIT", None),
    ],
)
def test_the_declared_licence(headers, name):
    assert pypi_install.declared_license(headers) == name


def test_random_spellings_of_a_name_are_normalized(tree):
    rng = random.Random(6)
    for _ in range(200):
        words = rng.choices(["mcp", "a1", "2x"], k=rng.randint(1, 4))
        spelled = rng.choice(["_", ".", "-", "_.-"]).join(
            rng.choice([word, word.upper()]) for word in words
        )
        version = rng.choice(["1", "1.0.post2", "1!2+local.3"])
        folder = tree / f"{spelled}-{version}.dist-info"
        assert pypi_install.split_name(folder) == ("-".join(words), version)


def test_only_import_lines_of_top_level_pth_files_are_hooks(tree):
    files = {"a.pth": "import a\r\nimportant\nimport\tb", "b.pth": "lib", "sub/c.pth": "import c"}
    hooks = pypi_install.startup_hooks(tree, tree, write_files(tree, files))
    assert dict(hooks) == {"a.pth": "import a\nimport\tb"}


def test_modules_that_look_runnable(tree, site):
    guarded = ["top.py", "a/server.py", "a/b/cli.py", "a/util.py", "a/b/c/cli.py", "a-b/cli.py"]
    files = dict.fromkeys(guarded, "if __name__ == '__main__': pass")
    files |= {"a/__main__.py": "", "a/app.py": "", "__main__.py": ""}
    found = pypi_install.modules(tree, site, write_files(site, files))
    assert [entry["name"] for entry in found] == ["-m top", "-m a.server", "-m a.b.cli", "-m a"]


def test_only_python_scripts_are_started_with_python(tree):
    files = {"a": f"#!{PYTHON}\n", "b.py": "", "c": b"\x7fELF", "sub/d": ""}
    found = pypi_install.scripts(tree, write_files(tree / "venv/bin", files))
    assert [entry["command"] for entry in found] == [
        [PYTHON, "/pkg/venv/bin/a"],
        [PYTHON, "/pkg/venv/bin/b.py"],
        ["/pkg/venv/bin/c"],
    ]


def test_the_environment_replaces_a_packages_own_python_and_leaves_the_store_unchanged(job, tree):
    python = uv_client.interpreter(job)
    files = {"cached": f"#!{python}\nbody", "bin/shell": "#!/bin/sh\n", "pyvenv.cfg": "home = /x"}
    write_files(tree, {**files, "bin/python": "fake", "bin/python3/fake": ""})
    os.link(tree / "cached", tree / "bin/serve")
    pypi_install.make_virtual_environment(job, tree)
    assert (tree / "bin/serve").read_text() == f"#!{PYTHON}\nbody"
    assert os.access(tree / "bin/serve", os.X_OK)
    assert (tree / "cached").read_text() == files["cached"]
    assert (tree / "bin/shell").read_text() == files["bin/shell"]
    assert os.readlink(tree / "bin/python") == os.readlink(tree / "bin/python3") == python
    assert (tree / "pyvenv.cfg").read_text() == f"home = {os.path.dirname(python)}\n"


def test_slow_bytecode_compilation_does_not_fail_the_install(
    job, tree, site, without_uv, monkeypatch
):
    monkeypatch.setattr(pypi_install, "BYTECODE_SECONDS", 0)
    write_files(site, {"demo-1.0.dist-info/RECORD": "demo.py,,", "demo.py": ""})
    assert pypi_install.install(job, tree)[0]["dependencies"] == ["demo@1.0"]


@pytest.mark.parametrize("name", ["pyvenv.cfg/file", "bin"])
def test_a_wheels_data_files_cannot_block_the_environment(job, tree, index, name):
    publish_wheel(index, "demo", files={f"demo-1.0.data/data/{name}": ""})
    pypi_install.install(job, tree)
    assert (tree / "venv/pyvenv.cfg").read_text().startswith("home = /")
    assert os.readlink(tree / "venv/bin/python") == uv_client.interpreter(job)


@pytest.mark.parametrize(
    "body", [b"# coding: latin-1\nx = '\xe9'\r\n", b"#" * (5 << 20)], ids=["latin-1", "large"]
)
def test_only_the_first_line_of_a_script_changes(job, tree, body):
    shebang = f"#!{uv_client.interpreter(job)}\n".encode()
    [script] = write_files(tree, {"bin/serve": shebang + body})
    pypi_install.make_virtual_environment(job, tree)
    assert script.read_bytes() == f"#!{PYTHON}\n".encode() + body
