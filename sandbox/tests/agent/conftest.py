"""Points the agent's fixed container paths at temporary folders, and serves HTTP on loopback."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import keeper
import npm_install
import pypi_install
import pytest
import source_archives
import store
import uv_client
import watch
from agent_files import AGENT
from uv import find_uv_bin


@pytest.fixture(autouse=True)
def clean_environment(tmp_path):
    """Drops the developer's proxies and uv settings, which would send requests off loopback."""
    (tmp_path / "home").mkdir()
    kept = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "LANG": "C.UTF-8"}
    with mock.patch.dict(os.environ, kept, clear=True):
        yield


@pytest.fixture(autouse=True)
def store_path(tmp_path, monkeypatch):
    """Used by every test, so that none can touch a real /store."""
    path = tmp_path / "store"
    path.mkdir()
    for module in (store, watch, keeper, npm_install, uv_client):
        monkeypatch.setattr(module, "STORE", path)
    for name in ("GROWTH", "EVICTIONS", "TRASH"):
        monkeypatch.setattr(store, name, path / getattr(store, name).name)
    monkeypatch.setattr(keeper, "TREES", path / "trees")
    return path


@pytest.fixture(autouse=True)
def local_tools(tmp_path, monkeypatch):
    monkeypatch.setattr(uv_client, "UV", find_uv_bin())
    monkeypatch.setattr(uv_client, "INTERPRETER", os.path.realpath(sys.executable))
    monkeypatch.setattr(pypi_install, "BYTECODE_SCRIPT", str(tmp_path / "bytecode.py"))
    monkeypatch.setattr(source_archives, "WHEELS", tmp_path)
    source = (AGENT / "bytecode.py").read_text()
    (tmp_path / "bytecode.py").write_text(source.replace("/store/", f"{tmp_path}/store/"))


@pytest.fixture
def tree(tmp_path):
    path = tmp_path / "tree"
    path.mkdir()
    return path


@pytest.fixture
def job(tree):
    return {
        "ecosystem": "pypi",
        "name": "demo",
        "version": "1.0",
        "extras": [],
        "held_back": [],
        "tree": str(tree),
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "before": None,
        "build": False,
        "trust_file": None,
        "max_bytes": 50 << 20,
        "registry": {"url": "https://registry.invalid/", "authorization": None},
        "scopes": {},
        "network": {"trust": "", "proxies": {}},
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        page = self.server.pages.get(self.path, (404, {}, b""))
        if isinstance(page, bytes):
            self.wfile.write(page)
            return
        status, headers, body = page
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def start_server():
    """A server's `pages` maps a path to (status, headers, body), or to the raw bytes to send."""
    servers = []

    def start():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.pages, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def index(start_server, job):
    """An empty package index, set as the job's registry."""
    server = start_server()
    job["registry"]["url"] = f"{server.url}/simple/"
    return server


@pytest.fixture
def fake_pnpm(tmp_path, monkeypatch):
    """Replaces pnpm with a copy of the returned folder into node_modules."""
    modules = tmp_path / "prepared_modules"
    modules.mkdir()
    script = 'cp -a "$0" node_modules && echo "$@" > arguments'
    monkeypatch.setattr(npm_install, "PNPM", ["sh", "-c", script, str(modules)])
    return modules
