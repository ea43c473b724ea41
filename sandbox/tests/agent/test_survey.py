import os
import socket

import pytest
import survey
from agent_files import write_files


def reach(url):
    return survey.main({"network": {"trust": "", "proxies": {}}, "reach": url})


@pytest.mark.parametrize("status", [200, 401, 500])
def test_any_http_status_counts_as_reached(start_server, status):
    server = start_server()
    server.pages["/"] = (status, {}, b"")
    assert reach(server.url) == [None]
    assert server.requests == [("HEAD", "/", None)]


def test_a_refused_connection_is_described():
    # Bound but not listening, so no other program can have this port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        [problem] = reach(f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert "Connection refused" in problem


def test_without_a_url_the_clients_are_asked_with_the_proxies_set(tree):
    script = '#!/bin/sh\necho "$* $https_proxy"; echo warning >&2; exit 1'
    for client in write_files(tree, {"npm": script, "python": script}):
        client.chmod(0o755)
    os.environ["PATH"] = str(tree)
    network = {"trust": "", "proxies": {"https_proxy": "http://proxy.invalid"}}
    assert survey.main({"network": network, "reach": None}) == [
        "config get registry http://proxy.invalid\n",
        "-m pip install --help http://proxy.invalid\n",
    ]


def test_a_reply_that_is_not_http_is_described(start_server):
    server = start_server()
    server.pages["/"] = b"not http\r\n"
    [problem] = reach(server.url)
    assert "not http" in problem
