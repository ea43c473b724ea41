import hashlib
import random

import own_code
import pytest
from agent_files import write_files


def variables(tree, files):
    return own_code.scan(tree, write_files(tree, files))["env_in_source"]


def describe(tree, files):
    return own_code.describe(tree, write_files(tree, files), {})


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("process.env.API_KEY + process.env[`TOKEN`] + env.API_KEY", ["API_KEY", "TOKEN"]),
        ("os.environ['AA']; os.environ.get(\n 'BB'); os.getenv(\"CC\")", ["AA", "BB", "CC"]),
        ("Option(envvar='PORT'); Config(env_prefix='demo_')", ["PORT", "DEMO_"]),
        ("env.copy(); env.Mixed; env.X", []),
        (b"\xff\xfe env.AFTER_BAD_BYTES", ["AFTER_BAD_BYTES"]),
    ],
)
def test_environment_variables(tree, source, names):
    assert variables(tree, {"a.py": source}) == names


def test_tests_documents_and_data_are_not_searched(tree):
    skipped = ["tests/a.py", "x/__tests__/a.js", "docs/a.js", "example/a.ts", "a.spec.js"]
    skipped += ["a.d.ts", "test_a.py", "a.json"]
    files = dict.fromkeys(skipped, "env.SKIPPED; 'https://skipped.example'")
    files["latest/contest_a.py"] = "env.KEPT; 'https://kept.example'"
    assert variables(tree, files) == ["KEPT"]
    assert describe(tree, files)["destinations"] == {"kept.example": "value"}


def test_only_the_first_300_variables_are_kept(tree):
    names = [f"V{n}" for n in range(301)]
    assert variables(tree, {"a.js": " ".join(f"env.{name}" for name in names)}) == names[:300]


def test_a_file_without_a_suffix_is_read_in_the_language_of_its_shebang(tree):
    body = "\n# 'https://hash.example'\n// 'https://slashes.example'"
    found = [
        list(describe(tree, {"run": first_line + body})["destinations"])
        for first_line in ("#!/usr/bin/python3", "#!/usr/bin/node", "no shebang")
    ]
    assert found == [["slashes.example"], ["hash.example"], []]


def test_a_link_out_of_the_tree_is_not_searched(tree, tmp_path):
    [secret] = write_files(tmp_path, {"secret": "env.SECRET; 'https://secret.example'"})
    (tree / "a.js").symlink_to(secret)
    assert own_code.scan(tree, [tree / "a.js"]) == {"env_in_source": []}
    assert own_code.describe(tree, [tree / "a.js"], {})["destinations"] == {}


def test_the_size_limits_count_all_files_together(tree, monkeypatch):
    monkeypatch.setattr(own_code, "MAX_SOURCE_BYTES", 100)
    monkeypatch.setattr(own_code, "MAX_SEARCHED_BYTES", 100)
    files = {"a.js": "env.AA; 'https://a.example'".ljust(99)}
    assert describe(tree, files)["truncated"] is False
    files["b.js"] = "env.BB; 'https://b.example'"
    assert variables(tree, files) == ["AA"]
    facts = describe(tree, files)
    assert (facts["truncated"], facts["destinations"]) == (True, {"a.example": "value"})


def test_a_command_over_300_characters_ends_in_its_digest():
    digest = hashlib.sha256(b"x" * 301).hexdigest()[:32]
    assert own_code.shorten_scripts({"a": "x" * 300, "b": "x" * 301, "\udcff": "\ud800"}) == {
        "a": "x" * 300,
        "b": f"{'x' * 300}… ({digest})",
        "?": "?",
    }


def test_any_change_to_random_scripts_shows_after_shortening():
    rng = random.Random(3)
    for _ in range(200):
        scripts = {f"{n}.pth": "x" * rng.randint(1, 600) for n in range(rng.randint(1, 20))}
        name = rng.choice(list(scripts))
        short = own_code.shorten_scripts(scripts)
        assert len(short) == min(len(scripts), 11)
        assert max(map(len, short.values())) <= 336
        assert short != own_code.shorten_scripts({**scripts, name: scripts[name][:-1] + "y"})


@pytest.mark.parametrize("start", ["é", "\ufeff", "€" * 30], ids=["accent", "bom", "many"])
def test_the_size_limits_count_bytes_not_characters(tree, monkeypatch, start):
    monkeypatch.setattr(own_code, "MAX_SOURCE_BYTES", 100)
    monkeypatch.setattr(own_code, "MAX_SEARCHED_BYTES", 100)
    files = {"a.js": start.ljust(200) + "post('https://hidden.example')"}
    assert describe(tree, files)["truncated"] is True
    assert variables(tree, {**files, "b.js": "env.PAST_THE_LIMIT"}) == []
