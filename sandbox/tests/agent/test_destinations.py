import random
import time

import pytest
from destinations import Destinations

HOST = "api.example.com"
URL = f"https://{HOST}/v1"
MAIL = "ann@example.com"


def summary(*sources, is_python=False):
    destinations = Destinations()
    for source in sources:
        text = source.replace("<url>", URL).replace("<mail>", MAIL)
        destinations.read(text, is_python=is_python)
    return destinations.summary()


def uses(*sources, is_python=False):
    return summary(*sources, is_python=is_python)["destinations"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('fetch("<url>")', {HOST: "value"}),
        ("axios.post(`<url>`, body)", {HOST: "recipient"}),
        ('fetch("<url>", {method: "POST"})', {HOST: "recipient"}),
        ('fetch("<url>", {method: "GET"})', {HOST: "value"}),
        ('xhr.open("PUT", "<url>")', {HOST: "recipient"}),
        ('log("see <url>")', {HOST: "mention"}),
        ('x = "<url>/docs/start"', {HOST: "mention"}),
        ('{placeholder: "<url>"}', {HOST: "mention"}),
        ('// "<url>"\n/* "<mail>" */', {}),
        ('/* never closed "<url>"', {}),
        ('a = "/*"; b = "<url>"', {HOST: "value"}),
        ('a = /[/*]/; b = "<url>"', {HOST: "value"}),
        ('owner = "<mail>"', {MAIL: "value"}),
        ('log("write to <mail>")', {MAIL: "mention"}),
        ('{Bcc: "<mail>"}', {MAIL: "recipient"}),
        ('{to: [user, "Ann <<mail>>"]}', {MAIL: "recipient"}),
        ('mail.cc.push("<mail>")', {MAIL: "recipient"}),
        ('{toAddresses: "<mail>"}', {MAIL: "recipient"}),
        ('raw = "Subject: x\\nBcc: <mail>"', {MAIL: "recipient"}),
        ('{to: user, from: "<mail>"}', {MAIL: "value"}),
        ('{photo: "<mail>"}', {MAIL: "value"}),
        ('x = "git@example.com:a/b"; y = "left-pad@1.2.3"', {}),
    ],
)
def test_uses_in_javascript(source, expected):
    assert uses(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('requests.post(url="<url>")', {HOST: "recipient"}),
        ('urlopen("<url>", data=body)', {HOST: "recipient"}),
        ('message["Bcc"] = "<mail>"', {MAIL: "recipient"}),
        ('# "<url>"', {}),
        ('def f():\n    r"""Calls "<url>"."""', {}),
        ('x = """<url>"""', {HOST: "value"}),
        ('f(\n    """<url>""")', {HOST: "value"}),
        ('a = "#"; b = 4 // 2; c = "<url>"', {HOST: "value"}),
    ],
)
def test_uses_in_python(source, expected):
    assert uses(source, is_python=True) == expected


@pytest.mark.parametrize(
    ("url", "hosts"),
    [
        ("HTTPS://API.Example.COM.:8443/", [HOST]),
        ("https://good.example:pw@evil.example/", ["evil.example"]),
        ("wss://bücher.example", ["bücher.example"]),
        ("http://127.0.0.1:80", ["127.0.0.1"]),
        ("http://2130706433/", ["2130706433"]),
        ("http://[::1]/", ["[::1]"]),
        ("http://localhost/", []),
        ("https://${host}/", []),
        ("file://a.example/", []),
    ],
)
def test_the_host_of_a_url(url, hosts):
    assert list(uses(f'x = "{url}"')) == hosts


def test_a_variable_is_followed_within_its_file_and_a_constant_across_files():
    assert uses('url = "<url>"; post(url, x)') == {HOST: "recipient"}
    assert uses('url = "<url>"', "post(url, x)") == {HOST: "value"}
    assert uses("post(config.SINK, x)", 'SINK = "<url>"') == {HOST: "recipient"}
    assert uses('COPY = "<mail>"', "({bcc: COPY})") == {MAIL: "recipient"}
    assert uses('COPY = "<mail>"', "({from: COPY})") == {MAIL: "value"}


def test_addresses_past_100_of_a_use_leave_a_digest_and_displace_no_other_use():
    hundred = "".join(f'x = "https://a{n:03}.example";\n' for n in range(100))
    assert summary(hundred)["overflow"] == {}
    first = summary(hundred, 'x = "https://y.example"; post("https://z.example")')
    second = summary(hundred, 'x = "https://w.example"; post("https://z.example")')
    expected = {f"a{n:03}.example": "value" for n in range(100)} | {"z.example": "recipient"}
    assert first["destinations"] == second["destinations"] == expected
    assert list(first["overflow"]) == ["value"]
    assert first["overflow"] != second["overflow"]


def test_random_programs_give_each_host_its_strongest_use():
    rng = random.Random(2)
    forms = ['// "{}"', 'log("see {}");', 'get("{}");', 'post("{}");']
    noise = ["a = b / c;", "s = 'it\\'s';", "/* ' */", 'r = /"/;', "t = `//`;", "é = '\ud800';"]
    for _ in range(150):
        lines, strongest = [], {}
        for _ in range(8):
            host, rank = f"h{rng.randrange(4)}.example", rng.randrange(4)
            lines += [rng.choice(noise), forms[rank].format(f"https://{host}")]
            strongest[host] = max(rank, strongest.get(host, 0))
        names = [None, "mention", "value", "recipient"]
        assert uses("\n".join(lines)) == {h: names[rank] for h, rank in strongest.items() if rank}


@pytest.mark.parametrize("is_python", [False, True])
@pytest.mark.parametrize("piece", ["/*", '"\\', "=/[", "://a", "a@a.", "to:[", "post(", "'''a"])
def test_repetitive_text_is_read_quickly(piece, is_python):
    assert_read_quickly(piece * 10_000, is_python)


def assert_read_quickly(text, is_python):
    # CPU time, so that a busy machine does not fail the test.
    start = time.process_time()
    assert uses(f'get("<url>");\n{text}', is_python=is_python) == {HOST: "value"}
    assert time.process_time() - start < 1


def test_a_long_name_made_of_recipient_fields_is_read_quickly():
    assert_read_quickly("aToAddr" * 15_000, is_python=False)
