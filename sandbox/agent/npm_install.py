"""Installs an npm package with pnpm, and finds its entry points."""

import json
import math
import os
import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import graph
import shrinkwrap
from job import (
    MOUNT,
    PATH_ERRORS,
    Entry,
    Installed,
    InstallError,
    Job,
    Registry,
    license_name,
    read_inside,
)
from store import STORE
from watch import run_client

NODE = "/opt/node/bin/node"
PNPM = [NODE, "--max-semi-space-size=64", "/opt/node/bin/pnpm"]
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
SETTINGS = {
    "store-dir": STORE / "pnpm",
    "cache-dir": STORE / "pnpm-metadata",
    "pnpmfile": "/tmp/agent/pnpmfile.cjs",
    "ignore-scripts": "true",
    "block-exotic-subdeps": "true",
    # npm's flat layout: many packages import what they never declared.
    "node-linker": "hoisted",
    "package-import-method": "hardlink",
    "side-effects-cache": "false",
    "lockfile": "false",
    "update-notifier": "false",
    "manage-package-manager-versions": "false",
    "fetch-retries": "2",
    "fetch-retry-mintimeout": "500",
    "fetch-retry-maxtimeout": "3000",
}


def install(job: Job, tree: Path) -> tuple[Installed, list[Path]]:
    (tree / "package.json").write_text(
        json.dumps({"private": True, "dependencies": {job["name"]: job["version"]}})
    )
    Path.home().joinpath(".npmrc").write_text("\n".join(npmrc(job)) + "\n")
    # pnpm trusts cached metadata for an exact version, and would miss a replaced artifact.
    for cached in (STORE / "pnpm-metadata").glob(f"*/*/{job['name']}.json"):
        cached.unlink(missing_ok=True)
    command = [*PNPM, "install", "--reporter=append-only"]
    # In the store, so that a new container need not compile pnpm again.
    env = {"NODE_COMPILE_CACHE": str(STORE / "pnpm-compiled")}
    run_client(command, job["max_bytes"], env, tree)
    root = tree / "node_modules" / job["name"]
    if locked := read_manifest(tree, root, "npm-shrinkwrap.json", 32 << 20):
        pins = Path.home() / "pins.json"
        pins.write_text(json.dumps(shrinkwrap.pins(locked, f"{job['name']}@{job['version']}")))
        shutil.rmtree(tree / "node_modules")
        run_client(command, job["max_bytes"], {**env, "TOOLSWEEP_PINS": str(pins)}, tree)

    manifest = read_manifest(tree, root)
    if not manifest:
        raise InstallError("the archive has no readable package.json")
    packages = [(folder, read_manifest(tree, folder)) for folder in package_folders(tree)]
    readmes = sorted(path for path in root.iterdir() if path.name.lower().startswith("readme"))
    parents, requires = describe_graph(job["name"], packages)
    installed = Installed(
        parents=parents,
        requires=requires,
        entries=list(entries(tree, root, manifest)),
        dependencies=sorted(
            {f"{found.get('name')}@{found.get('version')}" for _, found in packages if found}
        ),
        readme=read_inside(tree, min(readmes, key=lambda path: len(path.name)), 100_000)
        if readmes
        else "",
        extras=[],
        has_install_scripts=any(has_install_script(folder, found) for folder, found in packages),
        own_scripts=install_scripts(root, manifest),
        license=license_name(manifest.get("license")),
    )
    return installed, list(own_files(root))


def describe_graph(
    root: str, packages: list[tuple[Path, dict[str, Any]]]
) -> tuple[dict[str, str], dict[str, graph.Dependency]]:
    # A dependency may be installed under an alias.
    names = {installed_as(folder): str(found.get("name")) for folder, found in packages if found}
    needs: dict[str, set[str]] = {name: set() for name in names.values()}
    for _, manifest in filter(lambda package: package[1], packages):
        for field in ("dependencies", "optionalDependencies", "peerDependencies"):
            wanted = (names.get(name, name) for name in table(manifest, field))
            needs.setdefault(str(manifest.get("name")), set()).update(wanted)
    scripted = {
        str(found.get("name")) for folder, found in packages if has_install_script(folder, found)
    }
    return graph.describe(names.get(root, root), needs, scripted)


def installed_as(folder: Path) -> str:
    return str(folder).rpartition("/node_modules/")[2]


def npmrc(job: Job) -> Iterator[str]:
    yield from (f"{key}={value}" for key, value in SETTINGS.items())
    registries: dict[str, Registry] = {
        f"{scope}:registry": found for scope, found in job["scopes"].items()
    }
    for key, registry in {"registry": job["registry"], **registries}.items():
        yield f"{key}={registry['url']}"
        if registry["authorization"]:
            scheme, _, value = registry["authorization"].partition(" ")
            setting = "_auth" if scheme == "Basic" else "_authToken"
            yield f"{registry['url'].partition(':')[2]}:{setting}={value}"
    if job["before"]:
        age = datetime.now(UTC) - datetime.fromisoformat(job["before"])
        yield f"minimum-release-age={max(0, math.floor(age.total_seconds() / 60))}"


def read_manifest(
    tree: Path, folder: Path, name: str = "package.json", limit: int = 2 << 20
) -> dict[str, Any]:
    try:
        manifest = json.loads(read_inside(tree, folder / name, limit))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def table(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    value = manifest.get(key)
    return value if isinstance(value, dict) else {}


def package_folders(tree: Path) -> Iterator[Path]:
    pending = [tree / "node_modules"]
    while pending:
        parent = pending.pop()
        for folder in parent.iterdir() if parent.is_dir() else []:
            if folder.name.startswith("@"):
                pending.append(folder)
            elif not folder.name.startswith(".") and not folder.is_symlink():
                yield folder
                pending.append(folder / "node_modules")


def has_install_script(folder: Path, manifest: dict[str, Any]) -> bool:
    return (
        any(name in table(manifest, "scripts") for name in INSTALL_SCRIPTS)
        or (folder / "binding.gyp").exists()
    )


def install_scripts(root: Path, manifest: dict[str, Any]) -> dict[str, str]:
    scripts = table(manifest, "scripts")
    found = {event: str(scripts[event]).strip() for event in INSTALL_SCRIPTS if scripts.get(event)}
    if (root / "binding.gyp").exists():
        found.setdefault("install", "node-gyp rebuild")
    return found


def own_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != "node_modules"]
        yield from (Path(folder, name) for name in names)


def entries(tree: Path, root: Path, manifest: dict[str, Any]) -> Iterator[Entry]:
    bins = (
        {root.name: manifest["bin"]}
        if isinstance(manifest.get("bin"), str)
        else table(manifest, "bin")
    )
    bins = bins or programs_in(root, table(manifest, "directories").get("bin"))
    started = re.fullmatch(r"node\s+(\S+)", str(table(manifest, "scripts").get("start")))
    guesses = {"start": started and started[1], "main": manifest.get("main", "index.js")}
    for name, relative in (bins or guesses).items():
        if not isinstance(relative, str) or "\0" in relative:
            continue
        path = Path(os.path.normpath(root / relative.replace("\\", "/")))
        # A declared file may be missing until an install script writes it.
        if path.is_relative_to(root) and (bins or os.path.isfile(path)):
            command = [*interpreter(tree, path), f"{MOUNT}/{path.relative_to(tree)}"]
            yield Entry(name=name, command=command, declared=bool(bins))


def programs_in(root: Path, folder: object) -> dict[str, Any]:
    """npm takes each file of `directories.bin` as a program."""
    try:
        if not isinstance(folder, str) or not (root / folder).resolve().is_relative_to(root):
            return {}
        files = sorted((root / folder).glob("[!.]*"))
        return {path.name: f"{folder}/{path.name}" for path in files if path.is_file()}
    except PATH_ERRORS:
        return {}


def interpreter(tree: Path, path: Path) -> list[str]:
    """Defaults to node, because shebangs and execute permissions are often missing or wrong."""
    first_line = read_inside(tree, path, 200).partition("\n")[0]
    if first_line.startswith("\x7fELF"):
        return []
    named = re.match(r"#!.*\b(bash|sh|python3?|tsx|ts-node|bun)\b", first_line)
    if named and named[1] in ("bash", "sh", "python", "python3"):
        return [named[1]]
    if named and (tree / "node_modules/.bin" / named[1]).exists():
        return [f"{MOUNT}/node_modules/.bin/{named[1]}"]
    return [NODE]
