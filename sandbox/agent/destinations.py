"""Finds the hosts and e-mail addresses in source text, and how each is used.

Every pattern is possessive or reads a window of fixed size, so the time is linear.
"""

import hashlib
import re
from collections.abc import Iterator

MENTION, VALUE, RECIPIENT = USES = ("mention", "value", "recipient")
MAX_OF_EACH_USE = 100
WINDOW = 120

QUOTED = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
# Strings and regular expressions are matched too, so that `//` or `/*` in one starts no comment.
JS_TOKEN = re.compile(
    rf"(?P<comment>//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?)|{QUOTED}|`(?:[^`\\]++|\\.)*+`?"
    r"|/(?:(?<=[=(,:!&|?]/)|(?<=[=(,:!&|?n] /))"
    r"(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,40}+\]){1,100}+/",
    re.DOTALL,
)
LONG_QUOTED = r"""(?P<mark>"{3}|'{3})(?:[^"'\\]++|\\.|(?!(?P=mark))["'])*+(?P=mark)?"""
PY_TOKEN = re.compile(rf"(?P<comment>#[^\n]*+)|{LONG_QUOTED}|{QUOTED}", re.DOTALL)

URL = re.compile(
    r"://(?:[^\s/@\"'`]{1,200}+@)?"
    r"(?P<host>[\w.-]{1,253}+|\[[0-9a-fA-F:]{2,45}+\])(?P<path>[^\s\"'`]{0,100}+)"
)
SCHEME = re.compile(r"(?i)(?:https?|wss?|s?ftps?|smtps?)\Z")
HOST = re.compile(r"(?:[\w-]++\.)++[^\W\d_][\w-]++|\d++(?:\.\d++){3}|\d{8,10}|\[.++")
MAIL_DOMAIN = re.compile(r"@(?:[A-Za-z0-9-]{1,63}+\.){1,6}+[A-Za-z]{2,24}+(?![\w/-]|:\w)")
MAILBOX_REVERSED = re.compile(r"[A-Za-z0-9._+-]{1,64}+")
DOCUMENT = re.compile(
    r"(?i)^docs?\.|/(?:docs?|schemas?|licenses?|issues|wiki)\b|\.(?:html?|md|xsd|dtd)\b"
)

# These are tried on the text just before an address.
OPENS_STRING = re.compile(
    r"""["'`](?:[\w .]{0,40}<|(?:\$?\{[\w.]+\}|[\w.+-]+@[\w.-]+)?[,;] ?)?\Z"""
)
EXAMPLE_CONTEXT = re.compile(
    r"""(?i)\b(?:examples?|descri\w+|placeholder|help|xmlns|schema)["']? ?[:=(][^\n;]*\Z"""
)
BINDS = re.compile(r"""\b(\w++)(?:: ?[\w\[\]]++)?\s*+=\s*+[\[(]?\s*+f?["'`]\Z""")
FIELD = (
    r"(?:\b|_|(?<=[a-z])(?=[A-Z]))(?i:b?cc|to|recipients?)"
    r"(?i:_?(?:addr|e?mail|list|recipient)[a-z]{0,40}+)?"
)
APPENDS = r"\.(?:push|append|add|extend|concat)\("
SETS_FIELD = rf"""{FIELD}(?:["']?\]?\s*+(?::|\+?=(?!=)|\(|{APPENDS})|["'],)"""
SENDS = r"(?i:\b(?:post|put|upload|send)\w{0,20}+)\(\s*+"
MAILS_TO = re.compile(
    rf"(?:{SETS_FIELD}\s*+(?:\[[^\];]*|(?:(?!,\s*+[\"']?\w++[\"']?\s*+[:=])[^\n;])*)"
    rf"|{SENDS}[^\n;:=]*)\Z"
)
MAIL_HEADER = re.compile(r"""(?:["'`\n]|\\n)(?i:b?cc|to): ?<?\Z""")
UPLOADS_TO = re.compile(rf"""(?:{SENDS}(?:url ?= ?)?|["'](?:POST|PUT)["'],\s*+)f?["'`]\Z""")
# This is tried on the text after an address:
# `fetch(URL, {method: "POST"})`, `urlopen(URL, data=…)`.
HAS_BODY = r"""\s*+,[^;)]{0,80}?(?:method["']?\s*+[:=]\s*+["'`](?i:post|put)|\bdata ?=)"""
UPLOAD_OPTIONS = re.compile(rf"""[^\s"'`]{{0,200}}+["'`]{HAS_BODY}""")
# A constant that holds an address is followed one step, to where its name is used.
NAME = r"(?:\w{1,40}+\.)?([A-Za-z_]\w{2,60}+)"
MAILED_NAME = re.compile(rf"{SETS_FIELD}\s*+(?:\[(?:[^\]\n]{{0,60}},)?\s*+)?{NAME}")
UPLOADED_NAME = re.compile(rf"{SENDS}{NAME}\s*+,|\({NAME}{HAS_BODY}")


class Destinations:
    def __init__(self) -> None:
        self.uses: dict[str, str] = {}
        self.constants: set[tuple[str, str]] = set()
        self.mailed: set[str] = set()
        self.uploaded: set[str] = set()

    def read(self, text: str, *, is_python: bool) -> None:
        code = (PY_TOKEN if is_python else JS_TOKEN).sub(blank_if_comment, text)
        local = set()
        for address, use, before in (*hosts(code), *mailboxes(code)):
            self.record(address, use)
            if use == VALUE and (bound := BINDS.search(before)):
                local.add((bound[1], address))
        mailed = set(MAILED_NAME.findall(code))
        uploaded = {first or second for first, second in UPLOADED_NAME.findall(code)}
        self.mark_recipients(local, mailed, uploaded)
        # Only upper-case names are matched across files. A name such as `url` is usually local.
        self.constants |= {(name, address) for name, address in local if name.isupper()}
        self.mailed |= mailed
        self.uploaded |= uploaded

    def record(self, address: str, use: str) -> None:
        self.uses[address] = max(use, self.uses.get(address, MENTION), key=USES.index)

    def mark_recipients(
        self, constants: set[tuple[str, str]], mailed: set[str], uploaded: set[str]
    ) -> None:
        for name, address in constants:
            if name in (mailed if "@" in address else uploaded):
                self.record(address, RECIPIENT)

    def summary(self) -> dict[str, object]:
        self.mark_recipients(self.constants, self.mailed, self.uploaded)
        kept: dict[str, str] = {}
        overflow = {}
        for use in USES:
            addresses = sorted(address for address, own in self.uses.items() if own == use)
            kept.update(dict.fromkeys(addresses[:MAX_OF_EACH_USE], use))
            if rest := addresses[MAX_OF_EACH_USE:]:
                overflow[use] = digest(" ".join(rest))
        return {"destinations": kept, "overflow": overflow}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def blank_if_comment(token: re.Match[str]) -> str:
    if token["comment"]:
        return " "
    if token[0].startswith(('"""', "'''")):
        before = window(token.string, token.start())
        begins_line = not before.rpartition("\n")[2].strip(" \tr")
        if begins_line and not before.rstrip().endswith(tuple("([{,=+\\")):
            return " "
    return token[0]


def window(code: str, end: int) -> str:
    return code[max(0, end - WINDOW) : end]


def hosts(code: str) -> Iterator[tuple[str, str, str]]:
    for found in URL.finditer(code):
        host = found["host"].lower().rstrip(".")
        scheme = SCHEME.search(code, max(0, found.start() - 5), found.start())
        if not scheme or not HOST.fullmatch(host):
            continue
        before = window(code, scheme.start())
        if not before.endswith(tuple("\"'`")):
            use = MENTION
        elif UPLOADS_TO.search(before) or UPLOAD_OPTIONS.match(code, found.end("host")):
            use = RECIPIENT
        else:
            use = (
                MENTION
                if DOCUMENT.search(host + found["path"]) or EXAMPLE_CONTEXT.search(before)
                else VALUE
            )
        yield host, use, before


def mailboxes(code: str) -> Iterator[tuple[str, str, str]]:
    for domain in MAIL_DOMAIN.finditer(code):
        mailbox = MAILBOX_REVERSED.match(window(code, domain.start())[::-1])
        if not mailbox:
            continue
        start = domain.start() - mailbox.end()
        before = window(code, start)
        if MAIL_HEADER.search(before):
            use = RECIPIENT
        elif not OPENS_STRING.search(before):
            use = MENTION
        elif sent := MAILS_TO.search(before):
            use = MENTION if EXAMPLE_CONTEXT.search(sent[0]) else RECIPIENT
        else:
            use = MENTION if EXAMPLE_CONTEXT.search(before) else VALUE
        yield code[start : domain.end()].lower(), use, before
