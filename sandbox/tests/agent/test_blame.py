import shutil
from types import SimpleNamespace

import blame
import pytest


@pytest.mark.parametrize(
    ("own", "other", "fault", "retry_after"),
    [
        (200, 200, None, None),
        (200, 403, None, None),
        (401, 200, "it answers HTTP 401", None),
        (200, 503, "it answers HTTP 503", None),
        (200, 429, "it answers HTTP 429", 7),
    ],
)
def test_the_registry_is_asked_itself(job, index, own, other, fault, retry_after):
    for name, status in [("demo", own), ("lib", other)]:
        index.pages[f"/simple/{name}/"] = (status, {"Retry-After": "7"}, b"")
    found = blame.find(job, f"error sending request for url ({index.url}/simple/lib/)")
    assert (found["registry_fault"], found["retry_after"]) == (fault, retry_after)


def test_no_other_address_in_the_log_is_asked(job, index, start_server):
    other = start_server()
    assert blame.find(job, f"certificate {other.url}/simple/")["registry_fault"] is None
    assert other.requests == []


@pytest.mark.parametrize(
    ("log", "free_mib", "is_full"),
    [
        ("ENOSPC: no space", 99, False),
        ("ENOSPC: no space", 40, True),
        ("", 40, False),
        ("", 1, True),
    ],
)
def test_the_disk_is_asked_itself(job, monkeypatch, log, free_mib, is_full):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mib << 20))
    assert blame.find(job, log)["disk_is_full"] == is_full
