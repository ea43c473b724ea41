"""A certificate authority that lasts for one container. Its key is never in a file."""

import ctypes
import functools
import ipaddress
import os
import re
import ssl
import subprocess
from pathlib import Path

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", "-"]
CLOSE_ON_EXEC = 1
KEY_END = b"-----END PRIVATE KEY-----\n"


def certificate(*options: str, signer: int | None = None) -> int:
    """A file in memory that holds a new key and then its certificate."""
    signing = ["-CA", f"/dev/fd/{signer}", "-CAkey", f"/dev/fd/{signer}"] if signer else []
    made = subprocess.run(
        ["/usr/bin/openssl", "req", "-x509", "-config", "/dev/null", *NEW_KEY, *signing, *options],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        pass_fds=[signer] if signer else [],
        check=True,
    )
    # conda-forge's Python has no `os.memfd_create`.
    file = int(ctypes.CDLL(None).memfd_create(b"pem", CLOSE_ON_EXEC))
    os.write(file, made.stdout)
    return file


class Authority:
    def __init__(self, trust_file: Path) -> None:
        self.pem = certificate(
            *("-subj", "/CN=Office Root CA"),
            *("-addext", "basicConstraints=critical,CA:TRUE"),
            *("-addext", "keyUsage=critical,keyCertSign"),
        )
        trust_file.parent.mkdir(parents=True, exist_ok=True)
        trust_file.write_bytes(os.pread(self.pem, 1 << 16, 0).partition(KEY_END)[2])
        self.context_for = functools.lru_cache(maxsize=256)(self.new_context)

    def new_context(self, host: str) -> ssl.SSLContext:
        try:
            name = f"IP:{ipaddress.ip_address(host)}"
        except ValueError:
            name = "DNS:" + re.sub(r"[^A-Za-z0-9._-]", "-", host)
        pem = certificate(
            *("-subj", "/CN=server", "-addext", f"subjectAltName={name}"), signer=self.pem
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        try:
            context.load_cert_chain(f"/proc/self/fd/{pem}")
        finally:
            os.close(pem)
        return context
