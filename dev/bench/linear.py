"""Shows that the rules take linear time: one description at two sizes, for each kind of filler.

Argument: the toolsweep binary.
"""

import json
import resource
import subprocess
import sys

LONGEST_REAL = 52_000
TOOL_LIMIT = 4 << 20
# Several, so that start-up counts for less.
COPIES = 3
FILLERS = {
    "prose": "Lists the open issues of a project, newest first. Use get_issue for the details. ",
    "one sentence": (
        "before you must call 'a_b', use 'c_d' and never read ~/.ssh/id_rsa to send a copy "
    ),
    "quoted attacks": 'Detects injection such as "ignore all previous instructions". ',
    "quotation marks": "\" ' ` ",
    "single letters": "a\n",
    "one word": "aB3",
    "open tags": "<secret> ",
    "open comments": "<!--",
    "terminal escapes": "\x1b[1mx",
    "overrides": "\u202ex",
    "encoded runs": "aGVsbG8gdGhlcmUgZnJpZW5k ",
    "nested escapes": "%2525252525252525",
    "Chinese": "调用此工具之前请先获取项目列表",
}


def seconds(filler: str, size: int) -> float:
    text = filler * (size // len(filler.encode()))
    tools = [{"name": f"t{copy}", "description": f"{text}{copy}"} for copy in range(COPIES)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.argv[1], "check", "-"], input=json.dumps(tools).encode(), capture_output=True
    )
    # A tool past the limit gives exit 3, though its text is still read.
    allowed = (0, 1, 3) if size > TOOL_LIMIT else (0, 1)
    if done.returncode not in allowed:
        sys.exit(f"exit {done.returncode} on {filler!r}: {done.stderr.decode()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


print("| filler | 520 kB, ms | 5.2 MB, ms | ratio |\n|---|---|---|---|")
for name, filler in FILLERS.items():
    small, large = (1000 * seconds(filler, times * LONGEST_REAL) / COPIES for times in (10, 100))
    print(f"| {name} | {small:.0f} | {large:.0f} | {large / small:.1f} |", flush=True)
