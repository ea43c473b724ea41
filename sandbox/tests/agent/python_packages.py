"""Builds wheels and source archives, and publishes them on a loopback index."""

import hashlib
import io
import json
import tarfile
import zipfile


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zip_bytes(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            # A fixed date keeps the bytes the same in every run.
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


def tar_bytes(files, links=()):
    """Each link is (name, tarfile type, target)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
        for name, kind, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return buffer.getvalue()


def publish(index, name, filename, body, **fields):
    page = f"/simple/{name}/"
    files = json.loads(index.pages[page][2])["files"] if page in index.pages else []
    hashes = {"sha256": hashlib.sha256(body).hexdigest()}
    files.append({"filename": filename, "url": f"/files/{filename}", "hashes": hashes, **fields})
    listing = json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": files})
    headers = {"Content-Type": "application/vnd.pypi.simple.v1+json"}
    index.pages[page] = (200, headers, listing.encode())
    index.pages[f"/files/{filename}"] = (200, {}, body)


def publish_wheel(index, name, version="1.0", files=(), metadata="", **fields):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        **dict(files),
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    publish(index, name, f"{name}-{version}-py3-none-any.whl", zip_bytes(files), **fields)


def publish_source(index, name, files, version="1.0"):
    files = {f"{name}-{version}/{path}": content for path, content in files.items()}
    publish(index, name, f"{name}-{version}.tar.gz", tar_bytes(files))
