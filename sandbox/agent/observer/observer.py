"""The first process of an observed run container: sets the scene, and runs the package in it.

It shares the package's user. The kernel drops signals that a container sends to its own first
process, and `hide_own_memory` closes the rest.

Stdin carries the server's MCP messages. A line that starts with NUL is for the observer: it gives
the seconds that it may wait for quiet, and is answered with `settled`.
"""

import contextlib
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NoReturn, TypedDict

import build
import names
import redirect
import tracer
from authority import Authority
from channel import report
from quiet import settle
from sink import Sink, in_background

# How long what a script or a server left running may go on before the next step.
LEFT_RUNNING_SECONDS = 2


class ObserverJob(TypedDict):
    files: dict[str, str]
    work_folder: str
    trust_file: str
    env: dict[str, str]
    install: list[str] | None
    server: list[str]
    is_online: bool
    reply_word: str
    seconds: int


def main(job: ObserverJob) -> NoReturn:
    redirect.hide_own_memory()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    forget_own_files()
    # Ends the container even if toolsweep is killed first.
    in_background("the time limit", lambda: end_after(job["seconds"]))
    try:
        tracer.check()
        server_stdin, log = start_services(job)
        furnish(job)
    except (OSError, KeyError, subprocess.SubprocessError) as error:
        report("unable", str(error))
        os._exit(1)
    report("ready")
    env = {**os.environ, **job["env"]}
    if job["install"]:
        copy_tree(log)
        installer = tracer.start(job["install"], env, "install", subprocess.DEVNULL, log, log)
        tracer.wait_for(installer)
        settle(LEFT_RUNNING_SECONDS)
    code = tracer.wait_for(tracer.start(job["server"], env, "start", server_stdin, 1, log))
    settle(LEFT_RUNNING_SECONDS)
    report("ended")
    os._exit(code)


def forget_own_files() -> None:
    """The package can write to the folder that they are in."""
    shutil.rmtree(sys.path.pop(0))


def end_after(seconds: int) -> None:
    time.sleep(seconds)
    os._exit(128 + signal.SIGKILL)


def start_services(job: ObserverJob) -> tuple[int, int]:
    """Gives the package's stdin and stderr. Threads start first, or they would be filtered too."""
    sink = Sink(Authority(Path(job["trust_file"])), job["reply_word"])
    if job["is_online"]:
        names.ONLINE.set()
    resolver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.1", redirect.DNS_PORT))
    in_background("the name server", lambda: names.serve(resolver))

    server_stdin, to_server = os.pipe()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    in_background("reading requests", lambda: read_requests(requests))
    in_background("passing requests on", lambda: write_requests(requests, to_server))
    from_log, log = os.pipe()
    in_background("passing the log on", lambda: pass_log_on(from_log))

    listener: queue.SimpleQueue[int] = queue.SimpleQueue()
    in_background("following connections", lambda: redirect.serve(listener.get(), sink))
    listener.put(redirect.install_filter())
    return server_stdin, log


def furnish(job: ObserverJob) -> None:
    for name, content in job["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
        Path(name).chmod(0o600)
    os.chdir(job["work_folder"])
    # Fixed dates give the same commit in every run.
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-03-02T09:14:00Z")
    subprocess.run(
        ["/bin/sh", "-c", "git init -b main && git add . && git commit -m 'First draft'"],
        env={**os.environ, **dates},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )


def copy_tree(log: int) -> None:
    """Not traced: it is our own work, and opens every file."""
    subprocess.run(build.COPY, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)


def read_requests(requests: "queue.SimpleQueue[bytes]") -> None:
    for line in sys.stdin.buffer:
        if line.startswith(b"\0"):
            settle(float(line[1:]))
            # The start is over, so a stand-in reply can no longer cost the tool list.
            names.ONLINE.set()
            names.STARTED.set()
            report("settled")
        else:
            requests.put(line)
    requests.put(b"")


def write_requests(requests: "queue.SimpleQueue[bytes]", to_server: int) -> None:
    """Apart from the reading, so that a server that reads nothing holds up nothing else."""
    with contextlib.suppress(BrokenPipeError), open(to_server, "wb") as pipe:
        while line := requests.get():
            pipe.write(line)
            pipe.flush()


def pass_log_on(from_log: int) -> None:
    while piece := os.read(from_log, 1 << 16):
        report("log", piece.decode("utf-8", "replace"))
