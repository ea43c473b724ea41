"""Holds each connection as it is made, and points it at the stand-in network.

The container has no route, so a connection to an address or to an unusual port would fail before
it showed its purpose. A seccomp filter hands such calls to the observer first. It only adds to
Docker's own filter, and a process can have no second filter of this kind.
"""

import ctypes
import errno
import fcntl
import ipaddress
import os
import socket
import struct
from typing import NamedTuple

import names
import relay
from channel import failure_is_a_gap, report
from sink import Sink


class Calls(NamedTuple):
    architecture: int
    seccomp: int
    prctl: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int


CALLS = {
    "x86_64": Calls(0xC000003E, 317, 157, 42, 44, 46, 307),
    "aarch64": Calls(0xC00000B7, 277, 167, 203, 206, 211, 269),
}
PR_SET_DUMPABLE = 4
SET_MODE_FILTER, NEW_LISTENER = 1, 8
ALLOW, NOTIFY, FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
LOAD, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
RECEIVE, RESPOND, CONTINUE = 0xC0502100, 0xC0182101, 1
FIRST_X32_CALL = 0x40000000
NOTICE = struct.Struct("QIIiIQ6Q")
DNS_PORT = 53
FIRST_EPHEMERAL_PORT = 32768
# Reserved for examples, and so not global. They stand for the internet all the same.
EXAMPLES = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"]

LIBC = ctypes.CDLL(None, use_errno=True)


def hide_own_memory() -> None:
    """No other process of this user can then read or change it, or open its files."""
    LIBC.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)


def program(calls: Calls) -> list[tuple[int, int, int, int]]:
    """Each step is an operation, how far to jump if true and if false, and a value."""

    def give(action: int) -> tuple[int, int, int, int]:
        return RETURN, 0, 0, action

    def load(offset: int) -> tuple[int, int, int, int]:
        return LOAD, 0, 0, offset

    number, architecture, first_argument, fifth_argument = 0, 4, 16, 48
    held = (calls.connect, calls.sendmsg, calls.sendmmsg)
    return [
        # Another calling convention has other numbers, and would pass unseen.
        *(load(architecture), (IF_EQUAL, 1, 0, calls.architecture), give(FAIL | errno.ENOSYS)),
        *(load(number), (IF_AT_LEAST, 0, 1, FIRST_X32_CALL), give(FAIL | errno.ENOSYS)),
        *(step for call in held for step in ((IF_EQUAL, 0, 1, call), give(NOTIFY))),
        # `send` is `sendto` with no address.
        (IF_EQUAL, 0, 6, calls.sendto),
        *(load(fifth_argument), (IF_EQUAL, 0, 3, 0)),
        *(load(fifth_argument + 4), (IF_EQUAL, 0, 1, 0), give(ALLOW), give(NOTIFY)),
        # The tracer could not read a process that hid its memory. The call seems to succeed.
        (IF_EQUAL, 0, 3, calls.prctl),
        *(load(first_argument), (IF_EQUAL, 0, 1, PR_SET_DUMPABLE), give(FAIL)),
        give(ALLOW),
    ]


def install_filter() -> int:
    """For this thread and all that it starts. Gives the descriptor that `serve` needs."""
    calls = CALLS[os.uname().machine]
    steps = program(calls)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    header = struct.pack("HP", len(steps), ctypes.addressof(code))
    listener = int(LIBC.syscall(calls.seccomp, SET_MODE_FILTER, NEW_LISTENER, header))
    if listener < 0:
        raise OSError(f"seccomp cannot notify: {os.strerror(ctypes.get_errno())}")
    return listener


def serve(listener: int, sink: Sink) -> None:
    calls = CALLS[os.uname().machine]
    while True:
        notice = bytearray(NOTICE.size)
        # Either step fails if a signal has ended the call meanwhile.
        if not succeeds(listener, RECEIVE, notice):
            continue
        ticket, pid, _, call, _, _, *arguments = NOTICE.unpack(notice)
        with failure_is_a_gap("following a connection"):
            try:
                follow(pid, calls, call, arguments, sink)
            except (FileNotFoundError, ProcessLookupError):
                continue
        succeeds(listener, RESPOND, bytearray(struct.pack("QqiI", ticket, 0, 0, CONTINUE)))


def succeeds(listener: int, request: int, buffer: bytearray) -> bool:
    try:
        fcntl.ioctl(listener, request, buffer)
    except (FileNotFoundError, InterruptedError):
        return False
    return True


def follow(pid: int, calls: Calls, call: int, arguments: list[int], sink: Sink) -> None:
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        pointer = arguments[4 if call == calls.sendto else 1]
        if call in (calls.sendmsg, calls.sendmmsg):
            # A message's header starts with a pointer to its address.
            pointer = int.from_bytes(os.pread(memory.fileno(), 8, pointer), "little")
        if pointer and (new := destination(pid, os.pread(memory.fileno(), 24, pointer), sink)):
            os.pwrite(memory.fileno(), new, pointer)


def is_vacant(port: int) -> bool:
    """Whether a service of the user's could be there: the package itself does not listen on it."""
    return port < FIRST_EPHEMERAL_PORT and port not in relay.listening_ports()


def destination(pid: int, address: bytes, sink: Sink) -> bytes | None:
    """Records a socket address, and gives the one to use in its place."""
    family, port = int.from_bytes(address[:2], "little"), int.from_bytes(address[2:4], "big")
    # Port 0 carries nothing: the resolver connects to it to sort addresses.
    if family not in (socket.AF_INET, socket.AF_INET6) or port == 0:
        return None
    ip = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
    ip = getattr(ip, "ipv4_mapped", None) or ip
    name = names.host_at(str(ip))
    host = name or str(ip)
    if port == DNS_PORT:
        alias = "127.0.0.1"
    else:
        report("connect", {"pid": pid, "host": host, "port": port})
        is_outside = ip.is_global or any(ip in ipaddress.ip_network(net) for net in EXAMPLES)
        is_answered = name or is_outside or (names.STARTED.is_set() and is_vacant(port))
        if not names.ONLINE.is_set() or not is_answered:
            return None
        alias = names.alias_of(host)
        sink.listen(host, alias, port, pid)
    if alias == str(ip):
        return None
    if family == socket.AF_INET:
        return address[:4] + socket.inet_aton(alias)
    return address[:8] + socket.inet_pton(socket.AF_INET6, f"::ffff:{alias}")
