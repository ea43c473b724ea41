"""Which installed package needs which."""

from collections import deque
from typing import TypedDict


class Dependency(TypedDict):
    runs_at_install: bool


def describe(
    root: str, needs: dict[str, set[str]], with_scripts: set[str]
) -> tuple[dict[str, str], dict[str, Dependency]]:
    """Gives each package's parent on a shortest path from the root, and the root's own needs."""
    parents: dict[str, str] = {}
    # The root's own dependency that brought each package.
    brought_by: dict[str, str] = {}
    pending = deque([root])
    while pending:
        parent = pending.popleft()
        for name in sorted(needs.get(parent, set()) & needs.keys()):
            if name != root and name not in parents:
                parents[name], brought_by[name] = parent, brought_by.get(parent, name)
                pending.append(name)
    running = {brought_by[name] for name in with_scripts & brought_by.keys()}
    own = (name for name, parent in parents.items() if parent == root)
    return parents, {name: Dependency(runs_at_install=name in running) for name in own}
