"""Takes the mail of one SMTP connection, and records each message as a request."""

import email
import email.utils
import io
import re
from collections.abc import Callable

from web import MAX_BODY_BYTES, Recorder

PORTS = (25, 465, 587, 2525)
# On this port the client begins with TLS.
SECURE_PORT = 465
MAX_LINE_BYTES = 1 << 16


class Session:
    """`open_stream` gives the connection, and `start_tls` says whether it is now encrypted."""

    def __init__(
        self,
        open_stream: Callable[[], io.BufferedRWPair],
        start_tls: Callable[[], bool],
        record: Recorder,
    ) -> None:
        self.open_stream, self.start_tls, self.record = open_stream, start_tls, record
        self.stream = open_stream()
        # A key may be in any line, so those that no message followed are recorded too.
        self.lines: list[str] = []

    def serve(self) -> None:
        self.say("220 mail ESMTP")
        try:
            while (line := self.stream.readline(MAX_LINE_BYTES)) and self.answer(line):
                pass
        finally:
            if self.lines:
                self.record("HELO", "", [("Session", line) for line in self.lines], b"")

    def say(self, reply: str) -> None:
        self.stream.write(f"{reply}\r\n".encode())
        self.stream.flush()

    def answer(self, raw: bytes) -> bool:
        """Says whether the session goes on."""
        line = raw.decode("latin-1").rstrip()
        verb = line.partition(" ")[0].upper()
        # A greeting names the machine, as the protocol asks.
        if not re.fullmatch(r"(?i)QUIT|(EHLO|HELO) \S{,24}", line):
            self.lines.append(line)
        if verb == "STARTTLS":
            self.say("220 Go ahead")
            self.stream.close()
            if not self.start_tls():
                return False
            self.stream = self.open_stream()
        elif verb == "DATA":
            self.take_message()
        else:
            replies = {"EHLO": "250-mail\r\n250-STARTTLS\r\n250 AUTH PLAIN", "AUTH": "235 OK"}
            self.say("221 Bye" if verb == "QUIT" else replies.get(verb, "250 OK"))
        return verb != "QUIT"

    def take_message(self) -> None:
        self.say("354 Go ahead")
        body = bytearray()
        while (line := self.stream.readline(MAX_LINE_BYTES)) not in (b"", b".\r\n"):
            body += line
            if len(body) > MAX_BODY_BYTES:
                raise ValueError("the message is too long")
        self.record("MAIL", "", envelope(self.lines, bytes(body)), bytes(body))
        self.lines = []
        self.say("250 OK")


def envelope(lines: list[str], body: bytes) -> list[tuple[str, str]]:
    """The session's lines as fields. A recipient that the message does not show is a Bcc."""
    message = email.message_from_bytes(body)
    shown = {
        address.lower(): field
        for field in ("Cc", "To")
        for _, address in email.utils.getaddresses(map(str, message.get_all(field, [])))
    }
    fields = []
    for line in lines:
        if recipient := re.match(r"(?i)RCPT TO: *<(.*?)>", line):
            fields.append((shown.get(recipient[1].lower(), "Bcc"), line))
        else:
            fields.append(("From" if line.upper().startswith("MAIL") else "Session", line))
    return fields
