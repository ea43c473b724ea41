"""Downloads source archives and their build tools, without running a build.

For a package with no wheel, uv installs a wheel that holds only the archive's static metadata, so
that it can resolve the dependencies. The run container later builds the archive and replaces it.
"""

import email.parser
import hashlib
import html
import http.client
import json
import lzma
import re
import tarfile
import urllib.parse
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import tomllib
from job import InstallError, Job, TooLargeError
from uv_client import uv_install

WHEELS = Path("/tmp")
MAX_ARCHIVES = 5
MAX_ARCHIVE_BYTES = 100 << 20
MAX_METADATA_BYTES = 1 << 20
NO_WHEEL = re.compile(
    r"([A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?(?:==([\w.+!]+)|[<>=!~][^ ]*)?"
    r" ha(?:s|ve) no (?:usable )?wheels"
)
METADATA_FILE = re.compile(
    r"[^/]+/(PKG-INFO|pyproject\.toml)"
    r"|[^/]+/(?:src/)?[^/]+\.egg-info/(requires\.txt|entry_points\.txt)"
)
# A name, extras, version limits and a marker. Never a URL, a path or an option.
FROM_INDEX = re.compile(r"[A-Za-z0-9][\w.-]*+ *+(\[[\w., -]*+\])?[\w .,*+!<>=~()]*+(;[^\n]*+)?")
# uv takes a requirement that ends like an archive's name for a local file.
FILE_NAME = re.compile(r"(?i)\.(whl|zip|tar|t[gbxl]z|tar\.(gz|bz2|xz|lz|lzma|zst)) *+(\[|;|\Z)")
# gzip and bz2 raise OSError. zipfile raises RuntimeError for encryption or an unknown method.
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


@dataclass
class Source:
    name: str
    version: str
    archive: Path
    texts: dict[str, str] = field(default_factory=dict)

    def pyproject(self, table: str) -> dict[str, Any]:
        return dict(tomllib.loads(self.texts.get("pyproject.toml", "")).get(table, {}))


def install_with_sources(job: Job, tree: Path, requirements: list[str]) -> None:
    sources: list[Source] = []
    while True:
        try:
            uv_install(job, ["--prefix", str(tree / "venv")], requirements)
            return
        except InstallError as error:
            lacking = NO_WHEEL.search(str(error))
            if not lacking or len(sources) == MAX_ARCHIVES:
                raise
        name = re.sub(r"[-_.]+", "-", lacking[1]).lower()
        folder = tree / "sources" / str(len(sources))
        folder.mkdir(parents=True)
        try:
            source = download(
                job, name, job["version"] if name == job["name"] else lacking[2], folder
            )
            read_metadata(source)
            requirements.append(f"{name} @ {metadata_only_wheel(source).as_uri()}")
            needs = source.pyproject("build-system").get("requires", ["setuptools", "wheel"])
            if needs:
                uv_install(
                    job, ["--target", str(folder / "tools")], require_from_index(source, needs)
                )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise unreadable(name, error) from error
        sources.append(source)


def unreadable(name: str, error: Exception) -> InstallError:
    return InstallError(f"the source archive of {name} cannot be read: {error}")


def require_from_index(source: Source, requirements: list[str]) -> list[str]:
    for requirement in requirements:
        if not FROM_INDEX.fullmatch(requirement) or FILE_NAME.search(requirement):
            raise InstallError(
                f"refused: {source.name} takes {requirement} from outside the registry"
            )
    return requirements


def get(job: Job, url: str, accept: str) -> bytes:
    request = urllib.request.Request(url, headers={"Accept": accept})
    registry = job["registry"]
    if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
        raise InstallError("refused: the index names a file from outside the registry")
    if (
        registry["authorization"]
        and urllib.parse.urlsplit(url)[:2] == urllib.parse.urlsplit(registry["url"])[:2]
    ):
        request.add_unredirected_header("Authorization", registry["authorization"])
    try:
        with urllib.request.urlopen(request, timeout=60) as reply:
            body: bytes = reply.read(MAX_ARCHIVE_BYTES + 1)
            # A read with a size does not raise if the connection closes early.
            if reply.length and len(body) <= MAX_ARCHIVE_BYTES:
                raise http.client.IncompleteRead(body, reply.length)
    except (OSError, http.client.HTTPException) as error:
        raise InstallError(f"error sending request: {error}") from error
    if len(body) > MAX_ARCHIVE_BYTES:
        raise TooLargeError
    return body


def index_files(job: Job, page: str) -> list[dict[str, Any]]:
    body = get(job, page, "application/vnd.pypi.simple.v1+json, text/html;q=0.1").decode()
    if body.lstrip().startswith("{"):
        return list(json.loads(body)["files"])
    links = re.findall(r'<a [^>]*href="([^"]+)"[^>]*>\s*([^<\s]+)', body)
    return [{"url": html.unescape(url), "filename": name} for url, name in links]


def download(job: Job, name: str, version: str | None, folder: Path) -> Source:
    """The archive of that version, or the last one published."""
    page = f"{job['registry']['url']}{name}/"
    files = sorted(index_files(job, page), key=lambda file: file.get("upload-time") or "")
    for file in reversed(files):
        named = re.fullmatch(r"[\w.-]+-(\d[\w.+!]*)\.(tar\.gz|zip)", file["filename"])
        uploaded, before = file.get("upload-time"), job["before"]
        too_new = (
            uploaded
            and before
            and datetime.fromisoformat(uploaded) > datetime.fromisoformat(before)
        )
        if not named or too_new or version not in (None, named[1]):
            continue
        body = get(job, urllib.parse.urljoin(page, file["url"]), "*/*")
        if file.get("hashes", {}).get("sha256") not in (None, hashlib.sha256(body).hexdigest()):
            raise InstallError(f"{file['filename']} does not match the index's hash")
        (folder / file["filename"]).write_bytes(body)
        return Source(name, named[1], folder / file["filename"])
    raise InstallError(f"{name} has neither a wheel for this platform nor a source archive")


def read_metadata(source: Source) -> None:
    def keep(path: str, size: int, read: Any) -> None:
        wanted = METADATA_FILE.fullmatch(path)
        if wanted and size <= MAX_METADATA_BYTES:
            text = read().read(MAX_METADATA_BYTES).decode("utf-8", "replace")
            source.texts[wanted[1] or wanted[2]] = text.replace("\r\n", "\n")

    try:
        if source.archive.suffix == ".zip":
            with zipfile.ZipFile(source.archive) as zipped:
                for item in zipped.infolist():
                    keep(item.filename, item.file_size, lambda item=item: zipped.open(item))
        else:
            with tarfile.open(source.archive) as tarred:
                for member in filter(tarfile.TarInfo.isfile, tarred):
                    keep(member.name, member.size, lambda member=member: tarred.extractfile(member))
    except ARCHIVE_ERRORS as error:
        raise unreadable(source.name, error) from error


def metadata_only_wheel(source: Source) -> Path:
    project = source.pyproject("project")
    pkg_info = source.texts.get("PKG-INFO", "")
    declared = email.parser.HeaderParser().parsestr(pkg_info).get_all("Requires-Dist")
    unconditional = source.texts.get("requires.txt", "").partition("\n[")[0].splitlines()
    needs = (
        declared
        or project.get("dependencies")
        or [line for line in unconditional if line[:1].isalnum()]
    )
    needs = require_from_index(source, [need for need in needs if "extra ==" not in need])
    scripts = "".join(
        f"{name} = {target}\n" for name, target in dict(project.get("scripts", {})).items()
    )
    stem = f"{source.name.replace('-', '_')}-{source.version}"
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {source.name}\nVersion: {source.version}\n"
        + "".join(f"Requires-Dist: {need}\n" for need in needs)
        + "\n"
        + pkg_info.partition("\n\n")[2],
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": source.texts.get("entry_points.txt") or f"[console_scripts]\n{scripts}",
    }
    files["RECORD"] = "".join(f"{stem}.dist-info/{name},,\n" for name in [*files, "RECORD"])
    # uv caches a local wheel by its path, so the path includes a hash of the contents.
    wheel = WHEELS / hashlib.sha256(repr(files).encode()).hexdigest() / f"{stem}-py3-none-any.whl"
    wheel.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as zipped:
        for name, text in files.items():
            zipped.writestr(f"{stem}.dist-info/{name}", text)
    return wheel
