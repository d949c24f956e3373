"""Unpacks a source release and calls one hook of its build backend (PEP 517). This runs the package's own code."""

import json
import os
import shutil
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any


def load_backend(name: str, path: list[str]) -> Any:
    sys.path[:1] = [os.path.abspath(folder) for folder in path]
    module, _, attributes = name.partition(":")
    return reduce(getattr, filter(None, attributes.split(".")), import_module(module))


def main(archive: str, hook: str, system: dict[str, Any]) -> None:
    """Leaves `requires.json`, or a wheel in `dist/`, in the working directory."""
    output, unpacked = Path.cwd(), Path("/tmp/source")
    if archive.endswith(".zip"):
        shutil.unpack_archive(archive, unpacked)
    else:
        shutil.unpack_archive(archive, unpacked, filter="data")
    folders = [entry for entry in unpacked.iterdir() if entry.is_dir()]
    if len(folders) != 1:
        sys.exit("it is no source release, which has one folder at its top")
    os.chdir(folders[0])
    backend = load_backend(system["backend"], system["path"])
    if hook == "requires":
        requires = getattr(backend, "get_requires_for_build_wheel", list)()
        (output / "requires.json").write_text(json.dumps(requires))
    else:
        (output / "dist").mkdir()
        backend.build_wheel(str(output / "dist"))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], json.load(sys.stdin))
