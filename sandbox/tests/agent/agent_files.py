"""Finds the agent's source, and writes folders of files for it to read."""

import json
import sys
from pathlib import Path

AGENT = Path(__file__).resolve().parents[2] / "agent"


def write_files(root, files):
    """Takes text, bytes, or a dict to write as JSON. Returns the paths."""
    for name, content in files.items():
        if isinstance(content, dict):
            content = json.dumps(content)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [root / name for name in files]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def script_command(name, paths):
    """Starts a script as toolsweep does, with each container path in `paths` replaced."""
    source = (AGENT / name).read_text()
    for fixed, temporary in paths.items():
        assert f'"{fixed}' in source
        source = source.replace(f'"{fixed}', f'"{temporary}')
    return [sys.executable, "-I", "-S", "-c", source]
