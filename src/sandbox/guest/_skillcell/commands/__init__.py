"""The file commands of a session's Bash tool. They have no more rights than any script."""

import json
import os
import sys
from importlib import import_module

from . import common

# `src/tools/shell/programs.ts` has the same names.
MODULES = {
    "archives": "tar unzip zip",
    "changing": "chmod cp mkdir mktemp mv rm rmdir tee touch",
    "listing": "du find ls",
    "matching": "grep sed",
    "packages": "pip",
    "small": "[ basename date dirname echo false printf pwd realpath seq sleep test true xargs",
    "text": "base64 cat cut diff head md5sum sha256sum sort tail tr uniq wc",
}


def run(words: list[str]) -> int:
    """Run one command, and return its exit code."""
    name, *args = words
    module = next((module for module, names in MODULES.items() if name in names.split()), None)
    outer = common.name, common.status
    common.name, common.status = name, 0
    try:
        if not module:
            raise common.Unsupported("starting it from another command")
        command = getattr(import_module(f"{__name__}.{module}"), "bracket" if name == "[" else f"{name}_")
        return command(args) or common.status
    except common.Unsupported as error:
        common.complain(f"{error} is not supported here. Use Python for that.")
        return 2
    except (OSError, ValueError) as error:
        common.complain(error)
        return 2 if name in ("grep", "diff", "test", "[") else 1
    finally:
        common.name, common.status = outer


def main() -> None:
    call = json.loads(sys.argv[1])
    common.skill = call.get("skill")
    os.chdir(call["cwd"])
    sys.exit(run(call["words"]))
