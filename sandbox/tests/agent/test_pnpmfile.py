"""Calls the hook in pnpmfile.cjs with node, as pnpm does."""

import json
import subprocess

from agent_files import AGENT

CALL_HOOK = """
const { readPackage } = require(process.argv[1]).hooks;
const results = JSON.parse(process.argv[2]).map((manifest) => {
  try { return readPackage(manifest); } catch (error) { return error.message; }
});
console.log(JSON.stringify(results));
"""
FROM_REGISTRY = ["1.2.3", "^1 || >=2 <3", "*", "", "latest", "npm:other", "npm:@scope/other@~1"]
FROM_ELSEWHERE = [
    "https://example.com/a",
    "git+ssh://git@example.com/a.git",
    "user/repo",
    "file:a",
    "link:a",
    "workspace:*",
    "..",
    " .",
    "/a",
    "a.tgz",
    "a.TAR.GZ",
    "npm:other@https://example.com/a",
    "npm:other@..",
    7,
]


def read_packages(manifests):
    command = ["node", "-e", CALL_HOOK, AGENT / "pnpmfile.cjs", json.dumps(manifests)]
    return json.loads(subprocess.check_output(command, timeout=20))


def test_a_required_dependency_from_outside_the_registry_is_refused():
    manifests = [{"name": "demo", "dependencies": {"lib": spec}} for spec in FROM_ELSEWHERE]
    assert read_packages(manifests) == [
        f"refused: demo takes lib from outside the registry ({spec})" for spec in FROM_ELSEWHERE
    ]


def test_optional_ones_and_engines_are_dropped_and_the_rest_is_kept():
    good = {f"good{n}": spec for n, spec in enumerate(FROM_REGISTRY)}
    both = good | {f"bad{n}": spec for n, spec in enumerate(FROM_ELSEWHERE)}
    fields = ["dependencies", "optionalDependencies", "peerDependencies"]
    manifest = {**dict.fromkeys(fields, both), "engines": {"runtime": {"name": "node"}}}
    assert read_packages([manifest]) == [{**dict.fromkeys(fields, good), "engines": {}}]
