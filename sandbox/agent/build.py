"""Copies the installed tree to /pkg, runs its install scripts or builds, then starts the server.

Runs in the run container, which has no network. The arguments are the server's command.
"""

import os
import subprocess
import sys
from pathlib import Path

# toolsweep looks for this on stderr.
FAILED = "toolsweep: the build failed"


def step(command: list[str], **env: str) -> bool:
    # Stdin and stdout carry the server's MCP messages, so a build step must not use them.
    done = subprocess.run(
        command,
        cwd="/pkg",
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        check=False,
    )
    return done.returncode == 0


def build() -> bool:
    if not step(["cp", "-R", "--no-dereference", "/source/.", "/pkg"]):
        return False
    if Path("/pkg/node_modules").is_dir():
        # node-gyp would download the headers that the image already has.
        return step(
            ["npm", "rebuild", "--offline", "--foreground-scripts"], npm_config_nodedir="/opt/node"
        )
    install = [
        "uv",
        "pip",
        "install",
        "--offline",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--reinstall",
    ]
    return all(
        step(
            [*install, "--python", "/pkg/venv/bin/python", str(archive)],
            PYTHONPATH=str(archive.parent / "tools"),
        )
        for archive in sorted(Path("/pkg").glob("sources/*/*.*"), reverse=True)
    )


# Start the server even if the build failed: many install scripts only download optional files.
if not build():
    print(FAILED, file=sys.stderr, flush=True)
os.execvp(sys.argv[1], sys.argv[1:])
