"""Starts one of our programs, which arrives on stdin with its job.

Nothing of toolsweep's is baked into the image, so an image outlives an upgrade.
Credentials come the same way, and so stay out of `docker inspect`.
"""

import importlib
import json
import os
import sys

message = json.loads(sys.stdin.readline())
os.makedirs("/tmp/agent")
for name, source in message["files"].items():
    with open(f"/tmp/agent/{name}", "w", encoding="utf-8") as file:
        file.write(source)
sys.path.insert(0, "/tmp/agent")
answer = importlib.import_module(message["module"]).main(message["job"])
# A package's JSON and file names may hold lone surrogates, which are no text.
sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
