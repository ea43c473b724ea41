"""Reports the default registries of npm and pip, or whether a container can reach a URL."""

import http.client
import subprocess
import urllib.error
import urllib.request
from typing import TypedDict

from job import Network, use_network


class SurveyJob(TypedDict):
    network: Network
    reach: str | None


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def default_addresses() -> list[str | None]:
    return [
        output("npm", "config", "get", "registry"),
        output("python", "-m", "pip", "install", "--help"),
    ]


def problem_reaching(url: str) -> str | None:
    try:
        urllib.request.urlopen(urllib.request.Request(url, method="HEAD"), timeout=10).close()
    except urllib.error.HTTPError:
        # Any answer shows that the network, the proxy and the trust roots work.
        return None
    except (OSError, http.client.HTTPException) as error:
        return str(error)
    return None


def main(job: SurveyJob) -> list[str | None]:
    use_network(job["network"])
    return default_addresses() if job["reach"] is None else [problem_reaching(job["reach"])]
