"""Records the HTTP requests of one connection, and answers each."""

import socket
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from channel import expecting_more, report
from replies import http_reply

MAX_BODY_BYTES = 4 << 20

# Takes the method, the target, the headers and the body. Gives the word for the reply.
Recorder = Callable[[str, str, list[tuple[str, str]], bytes], str]


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, client: socket.socket, record: Recorder) -> None:
        self.record = record
        super().__init__(client, ("", 0), None)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Callable[[], None]:
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def answer(self) -> None:
        body = bytearray()
        with expecting_more():
            try:
                self.read_body(body)
            finally:
                word = self.record(self.command, self.path, self.headers.items(), bytes(body))
        kind, reply = http_reply(self.command, self.path, self.headers.get("Accept", ""), word)
        self.send_response_only(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(reply)))
        # One request a connection: nothing can then follow a body unread.
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else reply)

    def read_body(self, body: bytearray) -> None:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            self.read_piece(body, int(self.headers.get("Content-Length", "0")))
            return
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            self.read_piece(body, size)
            self.rfile.readline(100)
        self.rfile.readline(100)

    def read_piece(self, body: bytearray, size: int) -> None:
        room = MAX_BODY_BYTES - len(body)
        body += self.rfile.read(max(0, min(size, room)))
        if size > room:
            raise ValueError("the body is too long")

    def send_error(self, *_: Any, **__: Any) -> None:
        report("gap", "a request could not be read as HTTP")

    def log_message(self, *_: Any) -> None:
        pass
