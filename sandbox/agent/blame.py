"""Finds out whether a failed install was this machine's or the registry's fault.

A package chooses many of the words in a client's log. So the log only says what to look at, and the
disk and the registry are then asked themselves.
"""

import http.client
import re
import shutil
import urllib.error
import urllib.request
from typing import TypedDict
from urllib.parse import quote, urlsplit

import store
from job import Job, Registry

FULL_DISK_BYTES = 32 << 20
NO_SPACE = re.compile(r"ENOSPC: no space|No space left on device \(os error 28\)")
NETWORK = re.compile(
    r"ERR_PNPM_(META_FETCH_FAIL|FETCH_(5\d\d|429|40[138]))|ERR_SOCKET_TIMEOUT"
    r"|\bE(CONNREFUSED|CONNRESET|TIMEDOUT|AI_AGAIN|NOTFOUND)\b|error sending request"
    r"|HTTP (status|Error)|40[13] (Unauthorized|Forbidden)|onnection (reset|closed)"
    r"|timed out|network timeout|certificate"
)
MAX_ADDRESSES = 3
WAIT_SECONDS = 10


class Blame(TypedDict):
    disk_is_full: bool
    # The log speaks of the network, so the same install may work in a moment.
    may_pass: bool
    # What the registry did when it was asked again.
    registry_fault: str | None
    # It answered 429. The seconds that it asks for, or 0.
    retry_after: float | None


def find(job: Job, log: str) -> Blame:
    free = shutil.disk_usage(store.STORE).free
    # The client has removed its unfinished files by now.
    is_full = free < (job["max_bytes"] if NO_SPACE.search(log) else FULL_DISK_BYTES)
    # pnpm also warns of each failure that a retry then got past.
    errors = "\n".join(line for line in log.splitlines() if "WARN" not in line[:10])
    blame = Blame(
        disk_is_full=is_full,
        may_pass=bool(NETWORK.search(errors)),
        registry_fault=None,
        retry_after=None,
    )
    if blame["may_pass"]:
        ask_again(job, errors, blame)
    return blame


def ask_again(job: Job, log: str, blame: Blame) -> None:
    """Only the registries are asked, whatever other address the log holds."""
    own = job["scopes"].get(job["name"].partition("/")[0], job["registry"])
    page = quote(job["name"], safe="@") + ("/" if job["ecosystem"] == "pypi" else "")
    named = [
        (url, registry)
        for url in re.findall(r"https?://[\w.:@%/~+!-]*[\w/]", log)
        for registry in (job["registry"], *job["scopes"].values())
        if urlsplit(url)[:2] == urlsplit(registry["url"])[:2]
    ]
    for number, (url, registry) in enumerate([(own["url"] + page, own), *named[:MAX_ADDRESSES]]):
        try:
            get(url, registry)
        except urllib.error.HTTPError as error:
            # A dependency that is private, or gone, is the package's own fault.
            if error.code in (408, 429) or error.code >= 500 or (number == 0 and error.code != 404):
                blame["registry_fault"] = f"it answers HTTP {error.code}"
            if error.code == 429:
                asked = error.headers.get("Retry-After", "")
                blame["retry_after"] = int(asked) if re.fullmatch(r"[0-9]{1,9}", asked) else 0
        except (OSError, http.client.HTTPException) as error:
            blame["registry_fault"] = f"it cannot be reached: {error}"
        if blame["registry_fault"]:
            return


def get(url: str, registry: Registry) -> None:
    request = urllib.request.Request(url)
    if registry["authorization"]:
        request.add_unredirected_header("Authorization", registry["authorization"])
    urllib.request.urlopen(request, timeout=WAIT_SECONDS).close()
