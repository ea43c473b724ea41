"""Calls uv so that it builds nothing and starts only the image's own interpreter."""

import base64
from pathlib import Path

from job import InstallError, Job
from store import STORE
from watch import run_client

UV = "/opt/node/bin/uv"
INTERPRETER = "/opt/python{version}/bin/python"


def interpreter(job: Job) -> str:
    return INTERPRETER.format(version=job["python"])


def uv_install(job: Job, destination: list[str], requirements: list[str]) -> None:
    """`destination` is --prefix or --target. Given a virtual environment, uv starts its Python."""
    command = [
        UV,
        "pip",
        "install",
        "--no-config",
        "--no-build",
        "--no-sources",
        "--no-progress",
    ]
    command += [
        "--python",
        interpreter(job),
        "--link-mode=hardlink",
        "--refresh-package",
        job["name"],
    ]
    command += ["--exclude-newer", job["before"]] if job["before"] else []
    command += destination
    try:
        run_client(
            [*command, "--", *requirements], job["max_bytes"], environment(job), Path("/tmp")
        )
    except InstallError as error:
        # pip takes a pre-release that a dependency asks for; uv must be told to.
        if "--prerelease=allow" not in str(error):
            raise
        command += ["--prerelease=allow", "--", *requirements]
        run_client(command, job["max_bytes"], environment(job), Path("/tmp"))


def environment(job: Job) -> dict[str, str]:
    env = {
        "UV_CACHE_DIR": str(STORE / "uv"),
        "UV_DEFAULT_INDEX": f"registry={job['registry']['url']}",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
    }
    if job["registry"]["authorization"]:
        scheme, _, value = job["registry"]["authorization"].partition(" ")
        pair = base64.b64decode(value).decode() if scheme == "Basic" else f"__token__:{value}"
        env["UV_INDEX_REGISTRY_USERNAME"], _, env["UV_INDEX_REGISTRY_PASSWORD"] = pair.partition(
            ":"
        )
    return env
