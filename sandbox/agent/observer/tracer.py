"""Starts a command under strace, passes the trace on, and notices if strace is stopped."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

from channel import expecting_more, report
from sink import in_background

# A name with a question mark does not exist on every architecture.
FILES = "?open,?creat,openat,openat2,?unlink,unlinkat,?rename,renameat,renameat2,truncate"
LINKS = "?link,linkat,?symlink,symlinkat"
PROCESSES = "execve,execveat,clone,clone3,?fork,?vfork,chdir,fchdir,kill"
# These would reach into another process, or do I/O with no call to trace.
REFUSED = "ptrace,process_vm_writev,pidfd_getfd,io_uring_setup"
# Each report wakes four processes on its way, so lines are gathered for this long.
GATHER_SECONDS = 0.003
STRACE = [
    "/opt/strace/bin/strace",
    "--follow-forks",
    "--seccomp-bpf",
    # The command stays our own child, and signals to its group do not reach strace.
    "--daemonize=session",
    "--always-show-pid",
    "--decode-fds=path",
    "--string-limit=4096",
    "--quiet=all",
    "--signal=none",
    # Any filter by status makes strace print each call whole, on one line.
    "--status=!detached",
    f"--trace={FILES},{LINKS},{PROCESSES},{REFUSED}",
    f"--inject={REFUSED}:error=EPERM",
]


def start(
    command: list[str], env: dict[str, str], phase: str, stdin: int, stdout: int, stderr: int
) -> subprocess.Popen[bytes]:
    # A socket, because a pipe could be opened through /proc, and its lines be taken or forged.
    ours, theirs = socket.socketpair()
    # strace writes to stderr, so the command gets its own in a second step.
    with_own_stderr = ["/bin/bash", "--norc", "-c", f'exec "$@" 2>&{stderr} {stderr}>&-', "sh"]
    with theirs:
        process = subprocess.Popen(
            [*STRACE, *with_own_stderr, *command],
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=theirs.fileno(),
            pass_fds=[stderr],
            start_new_session=True,
        )
    report("root", {"pid": process.pid, "phase": phase})
    in_background("the tracer", lambda: pass_on(ours))
    return process


def pass_on(trace: socket.socket) -> None:
    rest = b""
    while piece := trace.recv(1 << 20):
        lines, _, rest = (rest + piece).rpartition(b"\n")
        if lines:
            with expecting_more():
                report("trace", lines.decode("latin-1"))
                time.sleep(GATHER_SECONDS)


def check() -> None:
    """Raises an OSError if this engine cannot trace."""
    tried = subprocess.run([*STRACE, "/bin/true"], capture_output=True, text=True, check=False)
    complaints = [line for line in tried.stderr.splitlines() if not line[:1].isdigit()]
    if complaints or "execve(" not in tried.stderr:
        raise OSError(complaints[0] if complaints else "strace showed nothing")


def wait_for(process: subprocess.Popen[bytes]) -> int:
    """Gives its exit code. As the container's first process, we also adopt every strace."""
    while True:
        ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        assert ended is not None
        has_failed = ended.si_code != os.CLD_EXITED or ended.si_status != 0
        with contextlib.suppress(OSError):
            is_tracer = Path(f"/proc/{ended.si_pid}/comm").read_bytes() == b"strace\n"
            if has_failed and is_tracer:
                report("tampered", "stopped or killed the tracer")
            os.waitid(os.P_PID, ended.si_pid, os.WEXITED | os.WSTOPPED | os.WNOHANG)
        if ended.si_pid == process.pid and ended.si_code != os.CLD_STOPPED:
            process.returncode = ended.si_status + (0 if ended.si_code == os.CLD_EXITED else 128)
            return process.returncode
