"""Takes our programs from stdin's first line, and a job for one of them from each later line.

Nothing of toolsweep's is baked into the image, so an image outlives an upgrade.
Credentials come the same way, and so stay out of `docker inspect`.
"""

import importlib
import json
import os
import sys

os.makedirs("/tmp/agent")
for name, source in json.loads(sys.stdin.readline()).items():
    with open(f"/tmp/agent/{name}", "w", encoding="utf-8") as file:
        file.write(source)
sys.path.insert(0, "/tmp/agent")
for line in sys.stdin:
    message = json.loads(line)
    answer = importlib.import_module(message["module"]).main(message["job"])
    # A package's JSON and file names may hold lone surrogates, which are no text.
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
    sys.stdout.buffer.flush()
