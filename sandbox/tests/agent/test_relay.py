import contextlib
import random
import socket
import subprocess

import pytest
from agent_files import script_command, write_files

HEADER = "  sl  local_address rem_address   st\n"


@contextlib.contextmanager
def relay(*arguments, paths=()):
    command = [*script_command("relay.py", dict(paths)), *map(str, arguments)]
    # The time limit turns a relay that hangs into a failed read.
    with subprocess.Popen(
        ["timeout", "20", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        yield server


def test_bytes_pass_both_ways_unchanged_until_the_server_closes(listener):
    rng = random.Random(4)
    request, reply = rng.randbytes(70_000), rng.randbytes(70_000)
    with relay(listener.getsockname()[1]) as process:
        with listener.accept()[0] as connection:
            process.stdin.write(request)
            process.stdin.flush()
            assert connection.recv(len(request), socket.MSG_WAITALL) == request
            connection.sendall(reply)
        assert process.stdout.read() == reply
        assert process.wait() == 0


def test_closing_stdin_closes_the_connection(listener):
    with relay(listener.getsockname()[1]) as process, listener.accept()[0] as connection:
        process.stdin.close()
        assert (connection.recv(1), process.wait()) == (b"", 0)


def test_a_real_listening_port_is_announced(listener):
    with relay() as process:
        assert listener.getsockname()[1] in map(int, process.stdout)


def test_the_watch_for_ports_ends_with_stdin():
    with relay() as process:
        process.stdin.close()
        assert process.wait() == 0


def test_each_listening_port_is_announced_once_and_connections_are_not(tmp_path):
    rows = "0: 0100007F:1F90 00000000:0000 0A\n1: 0100007F:0016 0100007F:1F90 01\n"
    write_files(tmp_path, {"tcp": HEADER + rows})
    # At first there is no tcp6 table, as on a kernel without IPv6.
    with relay(paths={"/proc/net": tmp_path}) as process:
        assert process.stdout.readline() == b"8080\n"
        [table] = write_files(tmp_path, {"new": f"{HEADER}0: {1:032}:2328 {0:032}:0000 0A\n"})
        table.rename(tmp_path / "tcp6")
        assert process.stdout.readline() == b"9000\n"
