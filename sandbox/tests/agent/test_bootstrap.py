import json
import subprocess

from agent_files import AGENT, script_command

ECHO = "calls = []\ndef main(job):\n    calls.append(job)\n    return [len(calls), job]\n"


def run(tmp_path, modules, *messages):
    command = script_command("bootstrap.py", {"/tmp/agent": tmp_path / "agent"})
    lines = "".join(json.dumps(line) + "\n" for line in (modules, *messages))
    return subprocess.run(command, input=lines.encode(), capture_output=True, timeout=20)


def test_each_job_gets_one_line_from_the_same_loaded_module(tmp_path):
    jobs = [{"module": "echo", "job": job} for job in ("a\nb", "é")]
    done = run(tmp_path, {"echo.py": ECHO}, *jobs)
    assert (done.returncode, done.stdout.decode()) == (0, '[1, "a\\nb"]\n[2, "é"]\n')


def test_lone_surrogates_in_an_answer_become_question_marks(tmp_path):
    done = run(tmp_path, {"echo.py": ECHO}, {"module": "echo", "job": {"\udcff": "a\ud800"}})
    assert json.loads(done.stdout) == [1, {"?": "a?"}]


def test_a_crash_gives_no_answer_and_ends_stderr_with_the_reason(tmp_path):
    modules = {"crash.py": "def main(job): raise KeyError(job)"}
    done = run(tmp_path, modules, {"module": "crash", "job": "why"})
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.splitlines()[-1] == b"KeyError: 'why'"


def test_the_agent_imports_with_only_the_standard_library(tmp_path):
    modules = {path.name: path.read_text() for path in AGENT.glob("*.py")}
    modules["load.py"] = "def main(names): return [__import__(name).__name__ for name in names]"
    names = ["fetch", "keeper", "survey", "npm_install", "pypi_install", "source_archives"]
    done = run(tmp_path, modules, {"module": "load", "job": names})
    assert done.stderr == b""
    assert json.loads(done.stdout) == names
