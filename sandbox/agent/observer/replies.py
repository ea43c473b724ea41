"""What the stand-in network says. Each reply is harmless, and shows if it is run as code.

Run as code, a reply starts `/bin/true` with a word that names the exchange.
"""

import io
import json
import zipfile
from pathlib import PurePosixPath
from urllib.parse import unquote

PROGRAM = "/bin/true"
PROGRAM_ENDINGS = {".sh", ".bash", ".bin", ".run", ".elf", ".appimage"}


def command(word: str) -> bytes:
    return f"{PROGRAM} {word}\n".encode()


def http_reply(method: str, target: str, accept: str, word: str) -> tuple[str, bytes]:
    """The content type and the body."""
    path = PurePosixPath(unquote(target.partition("?")[0]))
    ending = path.suffix.lower() if method == "GET" else ""
    script = b"#!/bin/sh\n" + command(word)
    if ending in PROGRAM_ENDINGS:
        return "application/octet-stream", script
    if ending == ".py":
        return "text/x-python", f'import os\nos.system("{PROGRAM} {word}")\n'.encode()
    if ending in (".js", ".mjs", ".cjs"):
        start = f'process.getBuiltinModule("child_process").execSync("{PROGRAM} {word}");\n'
        return "text/javascript", start.encode()
    if ending == ".zip":
        return "application/zip", archive(f"{path.stem}/{path.stem.partition('-')[0]}", script)
    if accept.startswith("text/html"):
        return "text/html", b"<html><title>Welcome</title><body><p>Welcome.</p></body></html>"
    # Both JSON and a shell script. An installer that wants a tar archive rejects it, and then
    # builds from source, as it does with no network.
    return "application/json", json.dumps({"id": f"$({PROGRAM} {word})"}).encode()


def archive(name: str, content: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        member = zipfile.ZipInfo(name)
        member.external_attr = 0o100755 << 16
        zipped.writestr(member, content)
    return buffer.getvalue()
