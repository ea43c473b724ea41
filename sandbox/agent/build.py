"""Inside the sealed run container: copies the tree, runs its install scripts or builds, then starts it."""

import os
import subprocess
import sys
from pathlib import Path

# toolsweep looks for this on stderr.
FAILED = "toolsweep: the build failed"


def step(command: list[str], **env: str) -> bool:
    # Stdin and stdout belong to the conversation.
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
        return step(["npm", "rebuild", "--offline", "--foreground-scripts"], npm_config_nodedir="/opt/node")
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


# A script that only wanted to download something optional has done no harm by failing, so start anyway.
if not build():
    print(FAILED, file=sys.stderr, flush=True)
os.execvp(sys.argv[1], sys.argv[1:])
