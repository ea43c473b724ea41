"""The types of a fetch job and its answer, and helpers that both installers use."""

import os
import shutil
from pathlib import Path
from typing import TypedDict

from graph import Dependency

# Where the run container sees its tree.
MOUNT = "/pkg"
IMAGE_TRUST_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")
ALL_TRUST_ROOTS = Path("/tmp/trust.pem")
# What pathlib raises for a name that is too long, a NUL or lone surrogate, and a symlink loop.
PATH_ERRORS = (OSError, ValueError, RuntimeError)


class Registry(TypedDict):
    url: str
    authorization: str | None


class Network(TypedDict):
    trust: str
    proxies: dict[str, str]


class Job(TypedDict):
    ecosystem: str
    name: str
    version: str
    extras: list[str]
    held_back: list[str]
    tree: str
    python: str
    before: str | None
    build: bool
    # Where the observer puts its certificate authority. None if the package is not observed.
    trust_file: str | None
    max_bytes: int
    registry: Registry
    scopes: dict[str, Registry]
    network: Network


class Entry(TypedDict):
    name: str
    command: list[str]
    declared: bool


class Installed(TypedDict):
    entries: list[Entry]
    dependencies: list[str]
    readme: str
    extras: list[str]
    has_install_scripts: bool
    own_scripts: dict[str, str]
    license: str | None
    parents: dict[str, str]
    requires: dict[str, Dependency]


def license_name(declared: object) -> str | None:
    """A licence's short name. Some packages put its whole text, or anything else, in that field."""
    if isinstance(declared, dict):
        declared = declared.get("type")
    name = declared.strip() if isinstance(declared, str) else ""
    is_name = 0 < len(name) <= 100 and name.isascii() and name.isprintable()
    return name if is_name and name != "UNKNOWN" else None


class InstallError(Exception):
    """The package cannot be installed. The text is the client's log or the agent's message."""


class TooLargeError(Exception):
    """The install passed its size limit."""


def use_network(network: Network) -> None:
    """Gives this process and its children the host's proxies and trust roots."""
    os.environ.update(network["proxies"])
    if network["trust"]:
        ALL_TRUST_ROOTS.write_text(network["trust"] + "\n" + IMAGE_TRUST_ROOTS.read_text())
        os.environ.update(
            SSL_CERT_FILE=str(ALL_TRUST_ROOTS), NODE_EXTRA_CA_CERTS=str(ALL_TRUST_ROOTS)
        )


def read_inside(tree: Path, path: Path, limit: int) -> str:
    """As `read_bytes_inside`, decoded to text."""
    return decode(read_bytes_inside(tree, path, limit))


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


def read_bytes_inside(tree: Path, path: Path, limit: int) -> bytes:
    """The first `limit` bytes of a package's file, or none if it cannot be read.

    A path that leads out of `tree` also gives none, because this container holds credentials.
    """
    try:
        if not path.resolve().is_relative_to(tree) or not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(limit)
    except PATH_ERRORS:
        return b""


def clear_path(path: Path) -> None:
    """Removes whatever a package put at a path that the agent needs. Links are not followed."""
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Unlinks the file first: it may be a hard link, and writing to it would change the store."""
    clear_path(path)
    path.write_bytes(content)
    path.chmod(mode)
