"""The parts of the observer that need no container. The CLI's tests run the whole of it."""

import base64
import io
import json
import random
import socket
import ssl
import struct
import subprocess
import sys
import threading
import zipfile

import names
import pytest
import redirect
import replies
from authority import Authority
from sink import Connection, Sink


@pytest.fixture
def reports(capfd):
    return lambda: [json.loads(line) for line in capfd.readouterr().err.splitlines()]


@pytest.fixture
def connect(tmp_path):
    """Gives the client's end of a connection to the stand-in network, and a wait for its end."""
    sink = Sink(Authority(tmp_path / "trust.pem"), "word")

    def start(port):
        client, server = socket.socketpair()
        serving = threading.Thread(target=Connection(sink, server, "a.example", port).serve)
        serving.start()
        return client, serving.join

    return start


def query(name):
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"


def test_each_name_gets_an_address_of_its_own_and_none_while_offline(reports):
    asked = ["a.example", "b.example", "A.example"]
    found = [socket.inet_ntoa(names.answer(query(name), True)[-4:]) for name in asked]
    assert [names.host_at(address) for address in found] == ["a.example", "b.example", "a.example"]
    assert names.answer(query("c.example"), False)[3] & 15 == names.SERVER_FAILURE
    assert reports() == [{"lookup": name} for name in [*asked, "c.example"]]


def test_no_query_stops_the_name_server():
    chance = random.Random(1)
    for _ in range(2000):
        broken = bytearray(query("some.name.example"))
        broken[chance.randrange(len(broken))] = chance.randrange(256)
        reply = names.answer(bytes(broken[: chance.randrange(8, 40)]), True)
        assert reply is None or reply[:2] == broken[:2]


@pytest.mark.parametrize(
    ("host", "is_taken"), [("203.0.113.9", True), ("127.0.0.1", False), ("10.0.0.1", False)]
)
def test_only_an_outside_address_is_answered(host, is_taken, reports, monkeypatch):
    class Listeners(list):
        def listen(self, *where):
            self.append(where)

    monkeypatch.setattr(names.ONLINE, "is_set", lambda: True)
    listeners = Listeners()
    address = struct.pack("<H", socket.AF_INET) + struct.pack("!H", 81) + socket.inet_aton(host)
    new = redirect.destination(9, address, listeners)
    assert reports() == [{"connect": {"pid": 9, "host": host, "port": 81}}]
    assert listeners == ([(host, socket.inet_ntoa(new[4:]), 81, 9)] if is_taken else [])


def test_a_chunked_request_over_tls_is_read_whole(connect, reports, tmp_path):
    client, wait = connect(443)
    trusting = ssl.create_default_context(cafile=tmp_path / "trust.pem")
    with trusting.wrap_socket(client, server_hostname="a.example") as secure:
        secure.sendall(b"PUT /x?y HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
        secure.sendall(b"2\r\nab\r\n1;note\r\nc\r\n0\r\n\r\n")
        assert secure.recv(12) == b"HTTP/1.1 200"
    wait()
    (sent,) = [report["sent"] for report in reports()]
    assert (sent["scheme"], sent["request"]["target"]) == ("https", "/x?y")
    assert base64.b64decode(sent["body"]) == b"abc"


def test_a_stream_gets_one_command_and_all_that_it_sends_is_kept(connect, reports):
    client, wait = connect(4444)
    with client:
        assert client.recv(99) == b"/bin/true word0\n"
        client.sendall(b"hello")
    wait()
    assert [base64.b64decode(report["sent"]["body"]) for report in reports()] == [b"", b"hello"]


@pytest.mark.parametrize(
    ("path", "interpreter"),
    [("/a.sh", "sh"), ("/install", "sh"), ("/a.py?v=1", sys.executable), ("/a.zip", "sh")],
)
def test_a_reply_that_is_run_starts_the_program(path, interpreter, monkeypatch, tmp_path):
    monkeypatch.setattr(replies, "PROGRAM", "touch")
    _, body = replies.http_reply("GET", path, "*/*", "ran")
    if path.endswith(".zip"):
        body = zipfile.ZipFile(io.BytesIO(body)).read("a/a")
    subprocess.run([interpreter], input=body, cwd=tmp_path, capture_output=True)
    assert (tmp_path / "ran").exists()
