"""Installs one package into its own tree, running none of its code."""

import csv
import os
import shutil
from pathlib import Path

import blame
import own_code
from job import InstallError, Job, TooLargeError, replace_file, use_network
from store import record_growth, repeat_if_evicted
from watch import bytes_written, tree_size


def main(job: Job) -> dict[str, object]:
    use_network(job["network"])
    os.makedirs(os.environ["HOME"], exist_ok=True)
    # This count includes child processes that have ended, so it covers pnpm and uv.
    before = bytes_written(os.getpid())
    answer = repeat_if_evicted(lambda: fetch(job))
    record_growth(bytes_written(os.getpid()) - before)
    return answer


def fetch(job: Job) -> dict[str, object]:
    tree = Path(job["tree"])
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    try:
        if job["ecosystem"] == "npm":
            from npm_install import install
        else:
            from pypi_install import install
        installed, own_files = install(job, tree)
        # `run_client` limits only bytes written, and linking a cached file writes none.
        if tree_size(tree) > job["max_bytes"]:
            raise TooLargeError
    except InstallError as error:
        return {"failed": {"log": str(error), **blame.find(job, str(error))}}
    except (ValueError, csv.Error, RecursionError) as error:
        return {"failed": {"log": f"error: its metadata cannot be read: {error}"}}
    except TooLargeError:
        return {"too_large": None}
    # The placeholder for a setting that must name an existing file.
    replace_file(tree / "placeholder.json", b"{}\n")
    root = tree / "node_modules" / job["name"] if job["ecosystem"] == "npm" else tree
    facts = own_code.describe(root, own_files, installed["own_scripts"])
    return {"installed": {**installed, **own_code.scan(tree, own_files), "own_code": facts}}
