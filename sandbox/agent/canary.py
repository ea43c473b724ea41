"""Proves from inside a container that its limits hold, and that it has no network.

Rootless Docker and Podman accept limits that they cannot enforce. Where the kernel shows a limit,
that is the proof. Where it shows none, the canary tries to go just past it.
"""

import contextlib
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

CGROUP = Path("/sys/fs/cgroup")
ROUTES = Path("/proc/net/route")
ALLOCATE = "import sys; kept = b'x' * int(sys.argv[1])"
SPAWN = """import sys, threading
threading.stack_size(1 << 16)
for _ in range(int(sys.argv[1])):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
"""


class Limits(TypedDict):
    memory_bytes: int
    processes: int


def is_shown(limit: int, *files: str) -> bool:
    """The second version of cgroups and the first keep a limit in different files."""
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            return int((CGROUP / file).read_text()) <= limit
    return False


def gets_past(program: str, amount: int) -> bool:
    command = [sys.executable, "-I", "-S", "-c", program, str(amount)]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def failures(limits: Limits) -> Iterator[str]:
    memory, processes = limits["memory_bytes"], limits["processes"]
    is_limited = is_shown(memory, "memory.max", "memory/memory.limit_in_bytes")
    if not is_limited and gets_past(ALLOCATE, memory + (memory >> 3)):
        yield "the limit on memory does not hold"
    if not is_shown(processes, "pids.max", "pids/pids.max") and gets_past(SPAWN, processes + 1):
        yield "the limit on processes does not hold"
    # Some kernels put unused tunnel devices into every container.
    devices = [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "tap"))]
    routes = ROUTES.read_text().splitlines()[1:] if ROUTES.exists() else []
    if devices or any(not route.startswith("lo\t") for route in routes):
        yield "a container that should have no network has one"
