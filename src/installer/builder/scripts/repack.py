"""Checks a wheel that was built, and writes it again as a pure wheel whose bytes follow from its files alone."""

import csv
import io
import re
import sys
from base64 import urlsafe_b64encode
from email.parser import BytesHeaderParser
from hashlib import sha256
from zipfile import ZipFile, ZipInfo

from packaging.utils import canonicalize_name
from packaging.version import Version

COMPILED_NAME = re.compile(r"\.(so(\.\d+)*|pyd|dll|dylib|a|o|exe|wasm|pyc)$", re.IGNORECASE)
# WebAssembly, ELF, and 64-bit Mach-O.
COMPILED_MAGIC = (b"\0asm", b"\x7fELF", b"\xcf\xfa\xed\xfe")
TAG = "py3-none-any"
WHEEL = f"Wheel-Version: 1.0\nGenerator: skillcell\nRoot-Is-Purelib: true\nTag: {TAG}\n"


def check(files: dict[str, bytes], name: str, version: str) -> tuple[str, Version]:
    """Returns the wheel's `.dist-info` folder, and its version as the wheel spells it."""
    infos = [path.removesuffix("/METADATA") for path in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", path)]
    if len(infos) != 1:
        sys.exit("its wheel must have one .dist-info folder")
    headers = BytesHeaderParser().parsebytes(files[f"{infos[0]}/METADATA"])
    in_folder = infos[0].removesuffix(".dist-info").rpartition("-")[::2]
    for its_name, its_version in (in_folder, (headers.get("Name", ""), headers.get("Version", ""))):
        if (canonicalize_name(its_name), Version(its_version)) != (name, Version(version)):
            sys.exit(f"it gave a wheel of {its_name} {its_version}")
    for path, content in files.items():
        if COMPILED_NAME.search(path) or content.startswith(COMPILED_MAGIC):
            sys.exit(f"its wheel holds a compiled file, {path}")
    return infos[0], Version(in_folder[1])


def record_of(files: dict[str, bytes], own_path: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for path, content in sorted(files.items()):
        rows.writerow(
            [path, f"sha256={urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')}", len(content)]
        )
    rows.writerow([own_path, "", ""])
    return text.getvalue().encode()


def main(built: str, name: str, version: str) -> None:
    with ZipFile(built) as archive:
        files = {path: archive.read(path) for path in archive.namelist() if not re.search(r"/$|__pycache__/", path)}
    info, spelled = check(files, name, version)
    files[f"{info}/WHEEL"] = WHEEL.encode()
    files.pop(f"{info}/RECORD", None)
    files[f"{info}/RECORD"] = record_of(files, f"{info}/RECORD")
    # Nothing is compressed, since another version of zlib may give other bytes.
    with ZipFile(f"{name.replace('-', '_')}-{spelled}-{TAG}.whl", "w") as archive:
        for path, content in sorted(files.items()):
            entry = ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content)


if __name__ == "__main__":
    main(*sys.argv[1:])
