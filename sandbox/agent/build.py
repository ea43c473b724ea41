"""Copies the installed tree to /pkg, runs its install scripts or builds, then starts the server.

Runs in the run container, which has no network. The arguments are the server's command. With none,
it only builds: the observer makes the copy and starts the server itself.
"""

import os
import subprocess
import sys
from pathlib import Path

COPY = ["cp", "-R", "--no-dereference", "/source/.", "/pkg"]
# toolsweep looks for this on stderr.
FAILED = "toolsweep: the build failed"
# npm stops at the first script that fails. With no network many do, and would hide all later ones.
SCRIPT_SHELL = f"""#!/bin/sh
unset npm_config_script_shell
/bin/sh "$@" || echo "{FAILED}" >&2
"""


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


def run_scripts() -> bool:
    shell = Path("/pkg/script-shell")
    shell.write_text(SCRIPT_SHELL)
    shell.chmod(0o755)
    return step(
        # Even offline, npm looks for a newer npm, which would read as the package's own contact.
        ["npm", "rebuild", "--offline", "--no-update-notifier", "--foreground-scripts"],
        npm_config_script_shell=str(shell),
        # node-gyp would download the headers that the image already has.
        npm_config_nodedir="/opt/node",
        # This build of Node keeps the headers of libuv, OpenSSL and zlib apart from its own.
        CPATH="/opt/node/include",
    )


def build() -> bool:
    if Path("/pkg/node_modules").is_dir():
        return run_scripts()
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


def main(server: list[str]) -> None:
    # The server starts even if the build failed: many install scripts only fetch optional files.
    if (server and not step(COPY)) or not build():
        print(FAILED, file=sys.stderr, flush=True)
    if server:
        os.execvp(server[0], server)


if __name__ == "__main__":
    main(sys.argv[1:])
