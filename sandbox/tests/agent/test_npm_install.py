import json
import os
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import npm_install
import pytest
from agent_files import names_in, write_files
from job import InstallError
from npm_install import NODE

MOUNTED = "/pkg/node_modules/demo"


@pytest.fixture
def root(tree):
    path = tree / "node_modules/demo"
    path.mkdir(parents=True)
    return path


def entries(root, manifest):
    found = npm_install.entries(root.parents[1], root, manifest)
    return [(entry["name"], entry["command"][-1], entry["declared"]) for entry in found]


def test_an_install_describes_the_package_and_its_dependencies(job, tree, fake_pnpm):
    job["name"] = "@scope/demo"
    manifest = {"name": "@scope/demo", "version": "1.0", "bin": "cli.js", "license": "MIT"}
    files = {
        "@scope/demo/package.json": manifest,
        "@scope/demo/README.de.md": "translation",
        "@scope/demo/readme.md": "x" * 100_001,
        "@scope/demo/node_modules/lib/package.json": {"name": "lib", "version": "1"},
        "lib/package.json": {"name": "lib", "version": "2", "scripts": {"postinstall": "x"}},
        "damaged/package.json": "{",
        ".hidden/package.json": {"name": "hidden", "version": "1"},
    }
    write_files(fake_pnpm, files)
    (fake_pnpm / "link").symlink_to(".hidden")
    installed, own_files = npm_install.install(job, tree)
    command = [NODE, "/pkg/node_modules/@scope/demo/cli.js"]
    assert installed == {
        "entries": [{"name": "demo", "command": command, "declared": True}],
        "dependencies": ["@scope/demo@1.0", "lib@1", "lib@2"],
        "readme": "x" * 100_000,
        "extras": [],
        "has_install_scripts": True,
        "own_scripts": {},
        "license": "MIT",
        "parents": {},
        "requires": {},
    }
    assert sorted(own_files) == sorted(tree / "node_modules" / name for name in list(files)[:3])
    assert json.loads((tree / "package.json").read_text())["dependencies"] == {"@scope/demo": "1.0"}
    assert (tree / "arguments").read_text() == "install --reporter=append-only\n"
    assert "ignore-scripts=true" in (Path.home() / ".npmrc").read_text().splitlines()


def test_only_the_packages_own_cached_metadata_is_dropped(job, tree, fake_pnpm, store_path):
    cache = store_path / "pnpm-metadata/v1/registry.invalid"
    write_files(cache, {"demo.json": "", "lib.json": ""})
    write_files(fake_pnpm, {"demo/package.json": b'\xef\xbb\xbf{"name": "d\xffmo", "version": 1}'})
    installed, _ = npm_install.install(job, tree)
    assert names_in(cache) == ["lib.json"]
    assert (installed["dependencies"], installed["has_install_scripts"]) == (["d\ufffdmo@1"], False)


@pytest.mark.parametrize(
    "manifest",
    ["", "[1]", "[" * 100_000, {"name": "x" * (2 << 20)}, '{"name": "demo"}'.encode("utf-16")],
    ids=["empty", "list", "deep", "huge", "utf-16"],
)
def test_an_unreadable_manifest_fails_the_install(job, tree, fake_pnpm, manifest):
    write_files(fake_pnpm, {"demo/package.json": manifest})
    with pytest.raises(InstallError, match=r"no readable package\.json"):
        npm_install.install(job, tree)


def test_a_readme_linked_to_the_credentials_reads_as_empty(job, tree, fake_pnpm):
    write_files(fake_pnpm, {"demo/package.json": {"name": "demo"}})
    (fake_pnpm / "demo/README").symlink_to(Path.home() / ".npmrc")
    assert npm_install.install(job, tree)[0]["readme"] == ""


def test_each_credential_is_tied_to_its_registry(job):
    job["registry"] = {"url": "https://a.example/npm/", "authorization": "Bearer token"}
    job["scopes"] = {
        "@b": {"url": "http://b.example:81/", "authorization": "Basic YTpi"},
        "@c": {"url": "https://c.example/", "authorization": None},
    }
    assert list(npm_install.npmrc(job))[len(npm_install.SETTINGS) :] == [
        "registry=https://a.example/npm/",
        "//a.example/npm/:_authToken=token",
        "@b:registry=http://b.example:81/",
        "//b.example:81/:_auth=YTpi",
        "@c:registry=https://c.example/",
    ]


@pytest.mark.parametrize(("hours_ago", "minutes"), [(2, 120), (-2, 0)])
def test_the_date_becomes_a_minimum_age_in_minutes(job, hours_ago, minutes):
    job["before"] = f"{datetime.now(UTC) - timedelta(hours=hours_ago):%Y-%m-%dT%H:%M:%SZ}"
    assert list(npm_install.npmrc(job))[-1] == f"minimum-release-age={minutes}"


def test_install_scripts_include_the_implied_native_build(root):
    manifest = {"scripts": {"postinstall": " node a.js ", "preinstall": "", "test": "x"}}
    assert npm_install.install_scripts(root, manifest) == {"postinstall": "node a.js"}
    assert not npm_install.has_install_script(root, {"scripts": ["install"]})
    write_files(root, {"binding.gyp": ""})
    assert npm_install.has_install_script(root, {})
    assert npm_install.install_scripts(root, {}) == {"install": "node-gyp rebuild"}
    assert npm_install.install_scripts(root, {"scripts": {"install": "x"}}) == {"install": "x"}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ({"bin": {"a": ".\\bin\\a.js"}}, [("a", "bin/a.js", True)]),
        ({"bin": {"a": "built-later.js"}}, [("a", "built-later.js", True)]),
        ({"directories": {"bin": "bin"}}, [("a.js", "bin/a.js", True)]),
        ({"directories": {"bin": "../other"}}, [("main", "index.js", False)]),
        ({"bin": [], "scripts": 1, "directories": None}, [("main", "index.js", False)]),
        ({"scripts": {"start": "node bin/a.js"}, "main": "gone"}, [("start", "bin/a.js", False)]),
        ({"scripts": {"start": "node bin/a.js && x"}, "main": 1}, []),
        ({"bin": {"a": "../other/x", "b": "/x", "c": "..\\x", "d": "a\0", "e": 1}}, []),
        ({"main": "x" * 300}, []),
    ],
)
def test_entry_points(root, manifest, expected):
    write_files(root, dict.fromkeys(["index.js", "bin/a.js", "bin/.hidden", "../other/x"], ""))
    assert entries(root, manifest) == [
        (name, f"{MOUNTED}/{path}", declared) for name, path, declared in expected
    ]


def test_a_random_bin_path_is_kept_exactly_if_it_ends_inside_the_package(root):
    rng = random.Random(5)
    for _ in range(300):
        parts = rng.choices(["..", ".", "a", "demo", "demo2"], k=rng.randint(1, 5))
        target = os.path.normpath("/".join([str(root), *parts, "x.js"]))
        inside = target.startswith(f"{root}/")
        expected = [("demo", target.replace(str(root), MOUNTED), True)] if inside else []
        assert entries(root, {"bin": rng.choice("/\\").join([*parts, "x.js"])}) == expected


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("#!/usr/bin/env node\n// bash", [NODE]),
        ("", [NODE]),
        (b"\x7fELF\x02\xff", []),
        ("#!/bin/bash\r\n", ["bash"]),
        ("\ufeff#!/usr/bin/env python3", ["python3"]),
        ("#!/usr/bin/env -S npx tsx", ["/pkg/node_modules/.bin/tsx"]),
        ("#!/usr/bin/env bun", [NODE]),
    ],
)
def test_the_interpreter_of_a_program(tree, root, start, expected):
    [path, _] = write_files(root, {"program": start, "../.bin/tsx": ""})
    assert npm_install.interpreter(tree, path) == expected


@pytest.mark.parametrize("folder", ["x" * 300, "a\0", "\ud800", "loop"], ids=range(4))
def test_a_bin_folder_that_cannot_be_opened_is_ignored(root, folder):
    write_files(root, {"index.js": ""})
    (root / "loop").symlink_to("loop")
    manifest = {"directories": {"bin": folder}}
    assert entries(root, manifest) == [("main", f"{MOUNTED}/index.js", False)]
