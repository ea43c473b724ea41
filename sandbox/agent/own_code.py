"""Searches a package's own source for environment variables, hosts and e-mail addresses."""

import re
from pathlib import Path

from destinations import Destinations, digest
from job import decode, read_bytes_inside, read_inside

SOURCE_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts"}
TEST_OR_DOC_PATH = re.compile(
    r"(^|/)(tests?|__tests__|examples?|docs?)/|\.(test|spec|d)\.\w+$|(^|/)test_\w+\.py$"
)
MAX_SOURCE_BYTES = 32 << 20
MAX_NAMES = 300
MAX_SEARCHED_BYTES = 128 << 20
MAX_SCRIPTS = 10
MAX_COMMAND = 300

ENV_READ = re.compile(
    r"""(?:env\.|env\[["'`]|environ\[["']|environ\.get\(\s*["']|getenv\(\s*["']|envvar=["']"""
    r"""|env_prefix["']?\s*[=:]\s*["'])([A-Za-z][A-Za-z0-9_]{1,80})"""
)


def scan(tree: Path, files: list[Path]) -> dict[str, object]:
    names: dict[str, None] = {}
    budget = MAX_SOURCE_BYTES
    for path in sorted(files):
        relative = str(path.relative_to(tree))
        if path.suffix not in SOURCE_SUFFIXES or TEST_OR_DOC_PATH.search(relative):
            continue
        content = read_bytes_inside(tree, path, budget)
        budget -= len(content)
        for name in ENV_READ.findall(decode(content)):
            if name.isupper() or name.endswith("_"):
                names[name.upper()] = None
        if budget <= 0:
            break
    return {"env_in_source": list(names)[:MAX_NAMES]}


def describe(root: Path, files: list[Path], scripts: dict[str, str]) -> dict[str, object]:
    """The facts that are compared between releases."""
    destinations = Destinations()
    budget = MAX_SEARCHED_BYTES
    for path in sorted(files):
        if TEST_OR_DOC_PATH.search(str(path.relative_to(root))):
            continue
        shebang = "" if path.suffix else read_inside(root, path, 100).partition("\n")[0]
        if path.suffix in SOURCE_SUFFIXES or shebang.startswith("#!"):
            content = read_bytes_inside(root, path, budget)
            budget -= len(content)
            destinations.read(
                decode(content), is_python=path.suffix == ".py" or "python" in shebang
            )
        if budget <= 0:
            break
    return {
        "install_scripts": shorten_scripts(scripts),
        "truncated": budget <= 0,
        **destinations.summary(),
    }


def shorten_scripts(scripts: dict[str, str]) -> dict[str, str]:
    """Limits the number and length of scripts. A cut script ends in a digest of its whole text."""
    ordered = sorted(scripts.items())
    kept = dict(ordered[:MAX_SCRIPTS])
    if rest := ordered[MAX_SCRIPTS:]:
        kept["others"] = "\n".join(command for _, command in rest)
    return {
        replace_surrogates(name): replace_surrogates(command[:MAX_COMMAND])
        + (f"… ({digest(command)})" if len(command) > MAX_COMMAND else "")
        for name, command in kept.items()
    }


def replace_surrogates(text: str) -> str:
    """A lone surrogate is not valid in the answer's JSON."""
    return text.encode(errors="replace").decode()
