"""Reads a package's own source as text, for what it may ask of its environment."""

import re
from pathlib import Path

from job import read_inside

SOURCE_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts"}
NOT_SHIPPED = re.compile(r"(^|/)(tests?|__tests__|examples?|docs?)/|\.(test|spec|d)\.\w+$|(^|/)test_\w+\.py$")
MAX_SOURCE_BYTES = 32 << 20
MAX_NAMES = 300

ENV_READ = re.compile(
    r"""(?:env\.|env\[["'`]|environ\[["']|environ\.get\(\s*["']|getenv\(\s*["']|envvar=["']"""
    r"""|env_prefix["']?\s*[=:]\s*["'])([A-Za-z][A-Za-z0-9_]{1,80})"""
)


def scan(tree: Path, files: list[Path]) -> dict[str, object]:
    names: dict[str, None] = {}
    budget = MAX_SOURCE_BYTES
    for path in sorted(files):
        if path.suffix not in SOURCE_SUFFIXES or NOT_SHIPPED.search(str(path.relative_to(tree))):
            continue
        text = read_inside(tree, path, budget)
        budget -= len(text)
        for name in ENV_READ.findall(text):
            if name.isupper() or name.endswith("_"):
                names[name.upper()] = None
        if budget <= 0:
            break
    return {"env_in_source": list(names)[:MAX_NAMES]}
