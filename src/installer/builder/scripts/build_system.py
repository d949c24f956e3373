"""Prints the `[build-system]` table of a source release, with the defaults of PEP 517 and 518 filled in."""

import json
import re
import sys
import tarfile
import zipfile

import tomllib

PYPROJECT = re.compile(r"(\./)?[^/]+/pyproject\.toml")
# These backends do nothing without programs that the sandbox cannot start.
NEEDS_PROGRAMS = {"maturin": "a Rust compiler", "mesonpy": "Meson and a compiler"}


def read_pyproject(path: str) -> bytes:
    if path.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            return next((archive.read(name) for name in archive.namelist() if PYPROJECT.fullmatch(name)), b"")
    with tarfile.open(path) as archive:
        for member in archive:
            if PYPROJECT.fullmatch(member.name) and (file := archive.extractfile(member)):
                return file.read()
    return b""


if __name__ == "__main__":
    table = tomllib.loads(read_pyproject(sys.argv[1]).decode()).get("build-system", {})
    backend = table.get("build-backend", "setuptools.build_meta:__legacy__")
    if backend in NEEDS_PROGRAMS:
        sys.exit(f"it needs {NEEDS_PROGRAMS[backend]}")
    requires = table.get("requires", []) + ([] if "build-backend" in table else ["setuptools>=40.8"])
    print(json.dumps({"requires": requires, "backend": backend, "path": table.get("backend-path", [])}))
