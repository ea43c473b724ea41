"""Installs a PyPI package with uv, and finds its entry points."""

import csv
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import graph
from job import (
    MOUNT,
    Entry,
    Installed,
    InstallError,
    Job,
    clear_path,
    license_name,
    read_inside,
    replace_file,
)
from uv_client import interpreter, uv_install

PYTHON = f"{MOUNT}/venv/bin/python"
SERVER_MODULES = {"__main__", "server", "main", "mcp_server", "mcp", "cli", "app"}
BYTECODE_SCRIPT = "/tmp/agent/bytecode.py"
BYTECODE_SECONDS = 60


def install(job: Job, tree: Path) -> tuple[Installed, list[Path]]:
    venv = tree / "venv"
    extras = f"[{','.join(job['extras'])}]" if job["extras"] else ""
    requirements = [f"{job['name']}{extras}=={job['version']}", *job["held_back"]]
    if job["build"]:
        from source_archives import install_with_sources

        install_with_sources(job, tree, requirements)
    else:
        uv_install(job, ["--prefix", str(venv)], requirements)
    make_virtual_environment(job, venv)

    site = venv / f"lib/python{job['python']}/site-packages"
    if job["trust_file"]:
        point_certifi_at(job["trust_file"], site)
    found = {split_name(folder): folder for folder in site.glob("*.dist-info")}
    info = next((folder for (name, _), folder in found.items() if name == job["name"]), None)
    if info is None:
        raise InstallError("the wheel holds a package of another name")
    rows = csv.reader(read_inside(tree, info / "RECORD", 8 << 20).splitlines())
    recorded = (Path(os.path.normpath(site / row[0])) for row in rows if row)
    own_files = [path for path in recorded if path.is_relative_to(venv)]
    headers, _, readme = (
        read_inside(tree, info / "METADATA", 150_000).replace("\r\n", "\n").partition("\n\n")
    )
    parents, requires = describe_graph(job, tree, site, found)
    installed = Installed(
        parents=parents,
        requires=requires,
        entries=[*scripts(tree, own_files), *modules(tree, site, own_files)],
        dependencies=sorted(f"{name}@{version}" for name, version in found),
        readme=readme,
        extras=re.findall(r"(?m)^Provides-Extra: *([A-Za-z0-9][\w.-]*)$", headers),
        has_install_scripts=False,
        own_scripts=dict(startup_hooks(tree, site, own_files)),
        license=declared_license(headers),
    )
    add_bytecode(job, site, own_files)
    return installed, own_files


def describe_graph(
    job: Job, tree: Path, site: Path, found: dict[tuple[str, str], Path]
) -> tuple[dict[str, str], dict[str, graph.Dependency]]:
    root, needs, with_hooks = job["name"], {}, set()

    def is_asked_for(marker: str) -> bool:
        extras = re.findall(r"""extra *== *["']([^"']*)""", marker)
        return not extras or any(extra in job["extras"] for extra in extras)

    for (name, _), info in found.items():
        headers = (
            read_inside(tree, info / "METADATA", 150_000).replace("\r\n", "\n").partition("\n\n")[0]
        )
        wanted = re.findall(r"(?m)^Requires-Dist: *([\w.-]+)(.*)$", headers)
        # Only the root's extras are known. Of a dependency, any may have been asked for.
        needs[name] = {
            normalise(other) for other, rest in wanted if name != root or is_asked_for(rest)
        }
        hooks = re.findall(r"(?m)^([^/,\n]+\.pth),", read_inside(tree, info / "RECORD", 8 << 20))
        if any(startup_hooks(tree, site, [site / hook for hook in hooks])):
            with_hooks.add(name)
    built = {normalise(path.name.rpartition("-")[0]) for path in tree.glob("sources/*/*.*")}
    return graph.describe(root, needs, with_hooks | built)


def point_certifi_at(trust_file: str, site: Path) -> None:
    """Some clients trust only the roots that come with certifi, whatever the environment says."""
    roots = site / "certifi/cacert.pem"
    if roots.is_file() and roots.resolve() == roots:
        roots.unlink()
        roots.symlink_to(trust_file)


def declared_license(headers: str) -> str | None:
    """The first licence name in the headers. A multi-line value is a full text and is skipped."""
    for field in ("License-Expression:", "License:", "Classifier: License :: OSI Approved ::"):
        found = re.search(rf"(?m)^{field}(.*)$(?!\n[ \t])", headers)
        if found and (name := license_name(found[1])):
            return "MIT" if name == "MIT License" else name
    return None


def startup_hooks(tree: Path, site: Path, own_files: list[Path]) -> Iterator[tuple[str, str]]:
    """Python runs a `.pth` file's import lines whenever it starts."""
    for path in own_files:
        if path.suffix == ".pth" and path.parent == site:
            lines = read_inside(tree, path, 32 << 20).splitlines()
            if imports := [line for line in lines if line.startswith(("import ", "import\t"))]:
                yield path.name, "\n".join(imports)


def split_name(dist_info: Path) -> tuple[str, str]:
    name, _, version = dist_info.stem.rpartition("-")
    return normalise(name), version


def normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def make_virtual_environment(job: Job, venv: Path) -> None:
    """Writes the files directly, because starting its Python would run the `.pth` files in it."""
    bin_folder = venv / "bin"
    if bin_folder.is_symlink() or not bin_folder.is_dir():
        clear_path(bin_folder)
        bin_folder.mkdir()
    shebang = f"#!{interpreter(job)}"
    for script in bin_folder.iterdir():
        if read_inside(venv, script, len(shebang)) == shebang:
            body = script.read_bytes().partition(b"\n")[2]
            replace_file(script, f"#!{PYTHON}\n".encode() + body, 0o755)
    for name in ("python", "python3"):
        clear_path(bin_folder / name)
        (bin_folder / name).symlink_to(interpreter(job))
    replace_file(venv / "pyvenv.cfg", f"home = {Path(interpreter(job)).parent}\n".encode())


def scripts(tree: Path, own_files: list[Path]) -> Iterator[Entry]:
    for path in own_files:
        if path.parent == tree / "venv/bin":
            is_python = (
                read_inside(tree, path, 100).startswith(f"#!{PYTHON}") or path.suffix == ".py"
            )
            mounted = f"{MOUNT}/venv/bin/{path.name}"
            yield Entry(
                name=path.name, command=[PYTHON, mounted] if is_python else [mounted], declared=True
            )


def modules(tree: Path, site: Path, own_files: list[Path]) -> Iterator[Entry]:
    for path in own_files:
        if path.suffix != ".py" or not path.is_relative_to(site):
            continue
        parts = path.relative_to(site).with_suffix("").parts
        if len(parts) > 3 or not all(part.isidentifier() for part in parts):
            continue
        if path.stem == "__main__" and len(parts) > 1:
            module = ".".join(parts[:-1])
        elif (len(parts) == 1 or path.stem in SERVER_MODULES) and "__main__" in read_inside(
            tree, path, 1 << 20
        ):
            module = ".".join(parts)
        else:
            continue
        yield Entry(name=f"-m {module}", command=[PYTHON, "-m", module], declared=False)


def add_bytecode(job: Job, site: Path, own_files: list[Path]) -> None:
    """Failures are ignored: without bytecode the server only starts more slowly."""
    command = [interpreter(job), "-I", "-S", BYTECODE_SCRIPT, str(site)]
    roots = "\n".join(
        str(path) for path in own_files if path.suffix == ".py" and path.is_relative_to(site)
    )
    try:
        subprocess.run(
            command,
            input=roots.encode(),
            capture_output=True,
            timeout=BYTECODE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return
