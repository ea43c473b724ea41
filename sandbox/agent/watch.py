"""Runs pnpm or uv under a size limit. Docker volumes have no quota, so its writes are counted."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from job import InstallError, TooLargeError
from store import STORE

POLL_SECONDS = 0.05
LOG_BYTES = 8000


def run_client(command: list[str], max_bytes: int, env: dict[str, str], cwd: Path) -> None:
    with tempfile.TemporaryFile() as log:
        client = subprocess.Popen(
            ["/usr/bin/prlimit", f"--fsize={2 * max_bytes}", "--core=0", *command],
            cwd=cwd,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        while client.poll() is None:
            if bytes_written(client.pid) > max_bytes:
                kill_and_clean_up(client)
                raise TooLargeError
            with contextlib.suppress(subprocess.TimeoutExpired):
                client.wait(POLL_SECONDS)
        # The kernel sends SIGKILL when the client runs out of memory unpacking an archive.
        if -client.returncode in (signal.SIGXFSZ, signal.SIGKILL):
            raise TooLargeError
        if client.returncode != 0:
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_BYTES))
            raise InstallError(log.read().decode("utf-8", "replace"))


def bytes_written(pid: int) -> int:
    """The kernel's count for one process. The store's growth would include other jobs' writes."""
    try:
        counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    except OSError:
        return 0
    return max(int(counts["wchar"]), int(counts["write_bytes"]))


def kill_and_clean_up(client: subprocess.Popen[bytes]) -> None:
    """Ends the client and removes the archives that it was still unpacking."""
    client.send_signal(signal.SIGSTOP)
    open_files = []
    with contextlib.suppress(OSError):
        open_files = [link.resolve() for link in Path(f"/proc/{client.pid}/fd").iterdir()]
    client.kill()
    client.wait()
    for path in open_files:
        for folder in path.parents:
            if folder.is_relative_to(STORE) and folder.name.startswith(".tmp"):
                shutil.rmtree(folder, ignore_errors=True)


def tree_size(folder: Path | str) -> int:
    """Each hard link counts, since the copy in which a package builds has a file for each."""
    command = ["du", "--summarize", "--count-links", "--block-size=1", folder]
    return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[0])
