"""Gives each host a loopback address of its own, and answers DNS queries with it."""

import ipaddress
import socket
import struct
import threading

from channel import report

FIRST_ALIAS = ipaddress.IPv4Address("127.64.0.1")
TYPE_A = 1
SERVER_FAILURE = 2

# Until this is set, no name resolves and no connection is taken.
ONLINE = threading.Event()
# Set once the tools are listed. Till then a server must find this machine as it would unobserved.
STARTED = threading.Event()

_lock = threading.Lock()
_aliases: dict[str, str] = {}
_hosts: dict[str, str] = {}


def alias_of(host: str) -> str:
    with _lock:
        if host not in _aliases:
            _aliases[host] = str(FIRST_ALIAS + len(_aliases))
            _hosts[_aliases[host]] = host
        return _aliases[host]


def host_at(alias: str) -> str | None:
    return _hosts.get(alias)


def question(query: bytes) -> tuple[str, int, int] | None:
    """The name, the type, and where the question ends."""
    labels, at = [], 12
    while at < len(query) and 0 < query[at] < 64:
        labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1"))
        at += 1 + query[at]
    if at + 5 > len(query) or query[at] != 0:
        return None
    return ".".join(labels), int.from_bytes(query[at + 1 : at + 3], "big"), at + 5


def answer(query: bytes, is_online: bool) -> bytes | None:
    if (asked := question(query)) is None:
        return None
    name, kind, end = asked
    is_own_name = name == socket.gethostname()
    if not is_own_name:
        report("lookup", name)
    resolves = is_online or is_own_name
    record = b""
    if resolves and kind == TYPE_A:
        address = "127.0.0.1" if is_own_name else alias_of(name.lower())
        # The first two bytes point at the name in the question.
        record = struct.pack("!HHHIH", 0xC00C, TYPE_A, 1, 300, 4) + socket.inet_aton(address)
    flags = 0x8180 if resolves else 0x8180 | SERVER_FAILURE
    header = query[:2] + struct.pack("!HHHHH", flags, 1, len(record) > 0, 0, 0)
    return header + query[12:end] + record


def serve(listener: socket.socket) -> None:
    while True:
        query, client = listener.recvfrom(65536)
        if reply := answer(query, ONLINE.is_set()):
            listener.sendto(reply, client)
