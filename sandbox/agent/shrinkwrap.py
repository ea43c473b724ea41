"""Reads the versions that an `npm-shrinkwrap.json` pins. npm honours it, and pnpm does not."""

from collections.abc import Iterator
from typing import Any

Package = dict[str, Any]


def pins(shrinkwrap: Package, root: str) -> dict[str, dict[str, str]]:
    """For each package, as `name@version`, the exact version of each dependency."""
    listed = tables(shrinkwrap.get("packages")) or dict(nested(shrinkwrap, ""))
    names = {
        path: found.get("name") or path.rpartition("node_modules/")[2]
        for path, found in listed.items()
    }
    pinned: dict[str, dict[str, str]] = {}
    for path, package in listed.items():
        own = pinned.setdefault(f"{names[path]}@{package.get('version')}" if path else root, {})
        fields = [package.get(key) for key in ("dependencies", "optionalDependencies", "requires")]
        for name in (name for field in fields if isinstance(field, dict) for name in field):
            place = next((place for place in places(path, name) if place in listed), None)
            if place and isinstance(version := listed[place].get("version"), str):
                own[name] = version if names[place] == name else f"npm:{names[place]}@{version}"
    return pinned


def tables(value: object) -> dict[str, Package]:
    members = value.items() if isinstance(value, dict) else []
    return {key: member for key, member in members if isinstance(member, dict)}


def nested(package: Package, path: str) -> Iterator[tuple[str, Package]]:
    """The first version of the format nests what the later ones list by path."""
    yield path, package
    for name, dependency in tables(package.get("dependencies")).items():
        yield from nested(dependency, f"{path}/node_modules/{name}".lstrip("/"))


def places(path: str, name: str) -> Iterator[str]:
    """Where Node looks for a dependency of the package at this path, nearest first."""
    while path:
        yield f"{path}/node_modules/{name}"
        path = path.rpartition("/node_modules/")[0]
    yield f"node_modules/{name}"
