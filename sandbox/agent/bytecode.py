"""Links bytecode into a tree for the modules that its package is likely to import.

The tree is read-only when it runs, so Python would compile these modules at every start.
Compiling runs no code. Results are cached by source hash and Python version. Imports are found by
a text search, because compiling a whole tree costs several times more than it saves.
This file must run under each of the image's Python versions.
"""

import hashlib
import importlib.util
import marshal
import os
import re
import sys
import warnings
from collections.abc import Iterator

CACHE = f"/store/bytecode/{sys.implementation.cache_tag}"
MAX_SOURCE_BYTES = 4 << 20
# PEP 552: with this flag, Python loads the bytecode without comparing it with the source.
UNCHECKED_HASH = (1).to_bytes(4, "little")
# Matches imports indented by at most one level. That includes those under `try` and `if`, such as
# the `if TYPE_CHECKING` block in which a lazy loader lists its modules. A pattern that begins with
# a line break is found much faster than one that begins with `^`.
IMPORT = re.compile(
    rb"\n(?: {4})?(?:from +([\w.]+) +import +(\([^()]*\)|[^\n]*)|import +([\w., ]+))",
)


def imported_names(source: bytes, package: list[str]) -> Iterator[list[str]]:
    for origin, members, plain in IMPORT.findall(b"\n" + source):
        if plain:
            yield from (
                name.split()[0].split(".") for name in plain.decode().split(",") if name.strip()
            )
            continue
        relative = origin.decode().lstrip(".")
        level = len(origin) - len(relative)
        base = (package[: len(package) - level + 1] if level else []) + (
            relative.split(".") if relative else []
        )
        yield base
        yield from ([*base, member.decode()] for member in re.findall(rb"\b[a-z_]\w*", members))


def link_bytecode(path: str, source: bytes, cache: str) -> None:
    digest = hashlib.sha256(source).hexdigest()
    cached = f"{cache}/{digest[:2]}/{digest}.pyc"
    if not os.path.exists(cached):
        # Python puts the real file name in when it loads the code.
        code = compile(source, "<store>", "exec", dont_inherit=True)
        os.makedirs(os.path.dirname(cached), exist_ok=True)
        partial = f"{cached}.{os.urandom(8).hex()}"
        with open(partial, "wb") as file:
            file.write(
                importlib.util.MAGIC_NUMBER + UNCHECKED_HASH + importlib.util.source_hash(source)
            )
            file.write(marshal.dumps(code))
        os.replace(partial, cached)
    destination = importlib.util.cache_from_source(path)
    os.makedirs(os.path.dirname(destination), exist_ok=True)
    os.link(cached, destination)


def main(site: str, roots: list[str]) -> None:
    warnings.simplefilter("ignore")
    # Where Docker uses fuse-overlayfs, an absolute path takes thirty times as long to look up.
    os.chdir(site)
    cache = os.path.relpath(CACHE)
    # A set has another order in each process, so installs that run at once share the compiling.
    pending = {root.removeprefix(f"{site}/") for root in roots}
    seen: set[tuple[str, ...]] = set()
    while pending:
        path = pending.pop()
        try:
            with open(path, "rb") as file:
                source = file.read(MAX_SOURCE_BYTES)
            if len(source) == MAX_SOURCE_BYTES:
                continue
            link_bytecode(path, source, cache)
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for name in imported_names(source, path.split("/")[:-1]):
            for length in range(1, len(name) + 1):
                module = tuple(name[:length])
                if module not in seen:
                    seen.add(module)
                    stem = "/".join((".", *module))
                    files = filter(os.path.isfile, (f"{stem}.py", f"{stem}/__init__.py"))
                    pending.update(map(os.path.normpath, files))


if __name__ == "__main__":
    main(sys.argv[1], sys.stdin.read().splitlines())
