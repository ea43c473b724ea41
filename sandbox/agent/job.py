"""What toolsweep asks of the fetch container, and what it gets back."""

import os
from pathlib import Path
from typing import TypedDict

# Where the run container sees its tree.
MOUNT = "/pkg"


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


def license_name(declared: object) -> str | None:
    """A licence's short name. Some packages put its whole text, or anything else, in that field."""
    if isinstance(declared, dict):
        declared = declared.get("type")
    name = declared.strip() if isinstance(declared, str) else ""
    is_name = 0 < len(name) <= 100 and name.isascii() and name.isprintable()
    return name if is_name and name != "UNKNOWN" else None


class InstallError(Exception):
    """The package cannot be installed. The text is the client's log, or our own words."""


class TooLargeError(Exception):
    """The install passed its size limit."""


def use_network(network: Network) -> None:
    """Gives this process and its children the host's proxies and trust roots."""
    os.environ.update(network["proxies"])
    if network["trust"]:
        bundle = Path("/tmp/trust.pem")
        bundle.write_text(network["trust"] + "\n" + Path("/etc/ssl/certs/ca-certificates.crt").read_text())
        os.environ.update(SSL_CERT_FILE=str(bundle), NODE_EXTRA_CA_CERTS=str(bundle))


def read_inside(tree: Path, path: Path, limit: int) -> str:
    """The start of a package's file. A link out of the tree reads as nothing: credentials are near."""
    try:
        if not path.resolve().is_relative_to(tree) or not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(limit).decode("utf-8-sig", "replace")
    except (OSError, ValueError):
        return ""


def replace_file(path: Path, text: str, mode: int = 0o644) -> None:
    """Writes a new file. Writing through an existing one would change the store, by its hard link."""
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(mode)
