import importlib.util
import os
import random
import subprocess
import sys

import bytecode
import pytest
from agent_files import write_files


@pytest.fixture(autouse=True)
def cache(store_path, monkeypatch):
    monkeypatch.setattr(bytecode, "CACHE", str(store_path / "bytecode"))
    # `main` changes the folder, and this changes it back afterwards.
    monkeypatch.chdir(store_path)


def imports(source, package=("top", "sub")):
    return [".".join(name) for name in bytecode.imported_names(source.encode(), list(package))]


def compile_from(site, files, *roots):
    write_files(site, files)
    bytecode.main(str(site), [str(site / root) for root in roots])
    return {name for name in files if os.path.exists(importlib.util.cache_from_source(site / name))}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import a.b as c, d", ["a.b", "d"]),
        ("from a import b, Class", ["a", "a.b"]),
        ("from a import (\n    b,\n    c,\n)", ["a", "a.b", "a.c"]),
        ("from . import a", ["top.sub", "top.sub.a"]),
        ("from ..a import *", ["top.a"]),
        ("try:\n    import a", ["a"]),
        ("import a\r\nimport b\r\n", ["a", "b"]),
        ("import a,, ,", ["a"]),
        ("        import deep\n# import comment\nimportant = 1", []),
    ],
)
def test_imported_names(source, expected):
    assert imports(source) == expected


def test_random_imports_resolve_as_python_resolves_them():
    rng = random.Random(1)
    for _ in range(300):
        origin = "." * rng.randint(0, 2) + ".".join(rng.choices(["a", "b_", "c9"], k=2))
        members = rng.sample(["x", "_y", "z1"], rng.randint(1, 3))
        listed = rng.choice(["{}", "({})", "(\n  {},\n)"]).format(", ".join(members))
        base = importlib.util.resolve_name(origin, "top.sub")
        expected = [base, *(f"{base}.{member}" for member in members)]
        assert imports(f"from {origin} import {listed}\n") == expected


def test_only_reachable_modules_are_compiled_and_cycles_end(tree):
    files = {
        "main.py": "import lib.a, missing",
        "lib/__init__.py": "",
        "lib/a.py": "from . import b",
        "lib/b.py": "import main",
        "lib/unused.py": "",
    }
    assert compile_from(tree, files, "main.py") == set(files) - {"lib/unused.py"}


def test_python_loads_the_bytecode_under_the_real_file_name(tree):
    source = "def f(): pass\nprint('compiled', f.__code__.co_filename)"
    compile_from(tree, {"m.py": source}, "m.py")
    (tree / "m.py").write_text("print('source')")
    output = subprocess.check_output([sys.executable, "-S", "-c", "import m"], cwd=tree, text=True)
    assert output == f"compiled {tree}/m.py\n"


def test_compiling_runs_no_code(tree):
    assert compile_from(tree, {"m.py": f"open('{tree}/ran', 'w')"}, "m.py") == {"m.py"}
    assert not (tree / "ran").exists()


def test_equal_sources_share_one_cached_file(tree):
    compile_from(tree, {"a.py": "x = 1", "b.py": "x = 1", "c.py": "x = 2"}, "a.py", "b.py", "c.py")
    links = [path.stat().st_nlink for path in sorted(tree.glob("__pycache__/*"))]
    assert links == [3, 3, 2]


def test_files_that_cannot_be_compiled_are_skipped(tree):
    files = {
        "latin.py": b"# coding: latin-1\nx = '\xe9'",
        "syntax.py": "def (",
        "nul.py": b"\0",
        "undecodable.py": b"x = '\xff'",
        "nested.py": "x = " + "-" * 100_000 + "1",
    }
    assert compile_from(tree, files, *files, "missing.py", "a\0.py") == {"latin.py"}


def test_the_source_size_limit(tree):
    files = {"under.py": "#" * ((4 << 20) - 1), "at.py": "#" * (4 << 20)}
    assert compile_from(tree, files, *files) == {"under.py"}
