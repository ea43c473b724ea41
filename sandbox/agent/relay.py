"""Connects toolsweep to an HTTP-only server inside the run container, which has no network.

With no argument, it prints each port once something listens on it, until stdin closes. With a port,
it copies stdin to that port and the replies to stdout.
"""

import contextlib
import os
import re
import select
import socket
import sys
import threading

# Each look has the kernel walk its table of all connections, which takes up to 30 ms.
POLL_SECONDS = 0.5
LISTENING = "0A"
# The observer's listeners are at 127.64.x.x and up, which /proc writes backwards in hex.
STAND_IN = re.compile(r"\w{4}[4-7]\w7F:")


def listening_ports() -> set[int]:
    ports = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(OSError), open(table) as rows:
            ports |= {
                int(row[1].rpartition(":")[2], 16)
                for row in map(str.split, rows)
                if row[3] == LISTENING and not STAND_IN.match(row[1])
            }
    return ports


def announce_ports() -> None:
    known: set[int] = set()
    while True:
        for port in sorted(listening_ports() - known):
            known.add(port)
            print(port, flush=True)
        if select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
            return


def relay(port: int) -> None:
    server = socket.create_connection(("localhost", port))

    def send() -> None:
        while request := os.read(0, 65536):
            server.sendall(request)
        os._exit(0)

    threading.Thread(target=send, daemon=True).start()
    while reply := server.recv(65536):
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        relay(int(sys.argv[1]))
    else:
        announce_ports()
