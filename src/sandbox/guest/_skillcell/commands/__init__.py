"""The file commands of a session's Bash tool, which Python can start too. They have no more rights than any script.

Each acts as GNU's does in the locale C.UTF-8, or raises `Unsupported`. Only the wording of complaints differs.
"""

import json
import os
import sys
from importlib import import_module
from typing import NoReturn

from . import common

# `src/tools/shell/programs.ts` has the same names.
MODULES = {
    "archives": "tar unzip zip",
    "changing": "chmod cp mkdir mktemp mv rm rmdir tee touch",
    "comparing": "diff",
    "finding": "find",
    "grep": "grep",
    "listing": "du ls",
    "packages": "pip",
    "printing": "date echo printf seq",
    "sed": "sed",
    "small": "[ basename dirname false pwd realpath sleep test true xargs",
    "sorting": "sort uniq",
    "text": "base64 cat cut head md5sum sha256sum tail tr wc",
}
MODULE_OF = {name: module for module, names in MODULES.items() for name in names.split()}
# No command exits with this itself. `src/tools/shell/steps.ts` has the same number.
UNSUPPORTED = 254


def run(words: list[str]) -> int:
    """Run one command, and return its exit code."""
    name, *args = words
    if name not in MODULE_OF:
        raise common.Unsupported(f"starting {name} from another command")
    outer = common.name, common.status
    common.name, common.status = name, 0
    try:
        command = getattr(import_module(f"{__name__}.{MODULE_OF[name]}"), "bracket" if name == "[" else f"{name}_")
        return command(args) or common.status
    except common.Rehearsed:
        return 0
    except (OSError, ValueError) as error:
        common.complain(error)
        return common.status
    finally:
        sys.stdout.flush()
        common.name, common.status = outer


def main() -> NoReturn:
    """Carry out the `CommandCall` that `src/tools/shell/requests.ts` makes."""
    call = json.loads(sys.argv[1])
    common.skill, common.aliases = call.get("skill"), call.get("aliases", {})
    common.input_file, common.output_file = call.get("inputFile"), call.get("outputFile")
    common.is_rehearsal = call.get("isRehearsal", False)
    common.confined_packages = call.get("confinedPackages", [])
    common.add_command = call.get("addCommand", common.add_command)
    common.use_locale()
    os.chdir(call["cwd"])
    refusals = os.dup(2)
    if call.get("joinsStreams") or common.is_rehearsal:
        os.dup2(1, 2)
    try:
        codes = [run(words) for words in call["commands"]]
    except common.Unsupported as error:
        os.write(refusals, common.encode(str(error)))
        sys.exit(UNSUPPORTED)
    sys.exit(codes[-1])
