"""Stands in for every host: takes connections and datagrams, and records what they carry."""

import base64
import contextlib
import itertools
import re
import select
import socket
import threading
import time
from collections.abc import Callable

import mail
from authority import Authority
from channel import expecting_more, failure_is_a_gap, report
from quiet import is_busy
from replies import command
from web import Exchange, Recorder

WEB_PORTS = (80, 443)
# How long a client may stay silent before it is taken to wait for a command.
WEB_SILENCE_SECONDS = 1.0
SILENCE_SECONDS = 0.25
READ_SECONDS = 5
TLS_HANDSHAKE = b"\x16"
REQUEST_LINE = re.compile(rb"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT) \S")


def in_background(part: str, work: Callable[[], None]) -> None:
    def guarded() -> None:
        with failure_is_a_gap(part):
            work()

    threading.Thread(target=guarded, daemon=True).start()


class Sink:
    def __init__(self, authority: Authority, word: str) -> None:
        self.authority = authority
        self.word = word
        self.numbers = itertools.count()
        self.open: set[tuple[str, int]] = set()
        # The thread that last connected to each host and port.
        self.callers: dict[tuple[str, int], int] = {}

    def listen(self, host: str, alias: str, port: int, caller: int) -> None:
        """Ports are opened as they are asked for, just before the connection goes ahead."""
        self.callers[host, port] = caller
        if (alias, port) in self.open:
            return
        self.open.add((alias, port))
        streams = socket.create_server((alias, port), backlog=512)
        datagrams = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        datagrams.bind((alias, port))
        in_background("the stand-in network", lambda: self.accept(streams, datagrams, host, port))

    def accept(
        self, streams: socket.socket, datagrams: socket.socket, host: str, port: int
    ) -> None:
        while True:
            for ready in select.select([streams, datagrams], [], [])[0]:
                if ready is datagrams:
                    self.record(host, port, "udp", datagrams.recv(65536))
                else:
                    connection = Connection(self, streams.accept()[0], host, port)
                    in_background("the stand-in network", connection.serve)

    def record(self, host: str, port: int, scheme: str, body: bytes, **request: object) -> str:
        """Gives the word that names this exchange in a reply."""
        number = next(self.numbers)
        encoded = base64.b64encode(body).decode()
        sent = {"number": number, "host": host, "port": port, "scheme": scheme, "body": encoded}
        report("sent", {**sent, **request})
        return f"{self.word}{number}"


class Connection:
    def __init__(self, sink: Sink, client: socket.socket, host: str, port: int) -> None:
        self.sink, self.client, self.host, self.port = sink, client, host, port

    def serve(self) -> None:
        self.client.settimeout(READ_SECONDS)
        with contextlib.suppress(ConnectionError, TimeoutError):
            try:
                self.converse()
            finally:
                self.client.close()

    def converse(self) -> None:
        if self.port in mail.PORTS:
            self.take_mail()
            return
        with expecting_more():
            first = self.peek(self.client)
            is_secure = first.startswith(TLS_HANDSHAKE)
            if is_secure:
                if not self.decrypt():
                    return
                first = self.peek(self.client)
            if REQUEST_LINE.match(first):
                Exchange(self.client, self.recorder("https" if is_secure else "http"))
                return
        self.take_stream("tls" if is_secure else "tcp")

    def peek(self, client: socket.socket) -> bytes:
        silence = WEB_SILENCE_SECONDS if self.port in WEB_PORTS else SILENCE_SECONDS
        until = time.monotonic() + READ_SECONDS
        while not select.select([client], [], [], silence)[0]:
            if not self.is_slow_web_client() or time.monotonic() >= until:
                return b""
        return client.recv(16, socket.MSG_PEEK)

    def is_slow_web_client(self) -> bool:
        """A command would break its request, and its handshake would then count as sent data."""
        caller = self.sink.callers.get((self.host, self.port))
        return self.port in WEB_PORTS and is_busy(f"/proc/{caller}/task/{caller}")

    def decrypt(self) -> bool:
        """Puts a plain socket in the client's place. Says whether the client took our key."""
        context = self.sink.authority.context_for(self.host)
        try:
            secure = context.wrap_socket(self.client, server_side=True)
        except OSError:
            report("refused_certificate", self.host)
            return False
        self.client, inner = socket.socketpair()
        self.client.settimeout(READ_SECONDS)
        in_background("the stand-in network", lambda: copy_both_ways(secure, inner))
        return True

    def recorder(self, scheme: str) -> Recorder:
        def record(method: str, target: str, headers: list[tuple[str, str]], body: bytes) -> str:
            request = {"method": method, "target": target, "headers": headers}
            return self.sink.record(self.host, self.port, scheme, body, request=request)

        return record

    def take_mail(self) -> None:
        if self.port != mail.SECURE_PORT or self.decrypt():
            session = mail.Session(
                lambda: self.client.makefile("rwb"), self.decrypt, self.recorder("smtp")
            )
            session.serve()

    def take_stream(self, scheme: str) -> None:
        """Sends one command, which only a remote shell runs, and records whatever comes."""
        word = self.sink.record(self.host, self.port, scheme, b"")
        with contextlib.suppress(OSError):
            self.client.sendall(command(word))
        while piece := self.client.recv(1 << 20):
            self.sink.record(self.host, self.port, scheme, piece)


def copy_both_ways(secure: socket.socket, plain: socket.socket) -> None:
    with secure, plain, contextlib.suppress(OSError):
        while True:
            for source in select.select([secure, plain], [], [])[0]:
                # A whole TLS record fits, so none is left where `select` cannot see it.
                if not (piece := source.recv(1 << 16)):
                    return
                (plain if source is secure else secure).sendall(piece)
