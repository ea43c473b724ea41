"""Loads the agent's modules from stdin, then runs jobs and prints one JSON answer for each.

The first line of stdin maps file names to source text. Each later line is {"module", "job"}.
The modules are not part of the image, so a new toolsweep version needs no new image.
Credentials also arrive on stdin, which keeps them out of `docker inspect`.
"""

import importlib
import json
import os
import sys

os.makedirs("/tmp/agent")
for name, source in json.loads(sys.stdin.readline()).items():
    with open(f"/tmp/agent/{os.path.basename(name)}", "w", encoding="utf-8") as file:
        file.write(source)
sys.path.insert(0, "/tmp/agent")
for line in sys.stdin:
    message = json.loads(line)
    answer = importlib.import_module(message["module"]).main(message["job"])
    # A package's JSON and file names may hold lone surrogates, which UTF-8 cannot encode.
    encoded = json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace")
    sys.stdout.buffer.write(encoded + b"\n")
    sys.stdout.buffer.flush()
