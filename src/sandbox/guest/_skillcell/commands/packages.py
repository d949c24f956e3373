"""pip, where nothing can be installed: it says whether what is asked for is there."""

import json
import os
import re
import sys
from importlib import metadata

from . import common
from .common import Unsupported, complain, lines_of, parse, read, write_lines

_OPTIONS = (
    "r|requirement= e|editable= U|upgrade q|quiet user system break-system-packages no-deps no-cache-dir pre dev "
    "no-index force-reinstall no-build-isolation i|index-url= extra-index-url= f|find-links= python= group= "
    "optional= format= v|verbose disable-pip-version-check no-warn-script-location no-input prefer-binary "
    "only-binary= progress-bar= root-user-action= trusted-host= timeout= retries="
)
_ORDERS = {"==": [0], "===": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]


def _satisfies(version: str, operator: str, bound: str) -> bool:
    """By release numbers alone, which is what instructions pin."""
    have, want = _numbers(version) + [0] * 8, _numbers(bound)
    if operator == "~=":
        return have >= want and have[: len(want) - 1] == want[:-1]
    size = len(want) if bound.endswith("*") else 8
    have, want = have[:size], (want + [0] * 8)[:size]
    return (have > want) - (have < want) in _ORDERS[operator]


def _list(versions: dict[str, str], style: str) -> None:
    if style == "json":
        return write_lines([json.dumps([{"name": name, "version": versions[name]} for name in sorted(versions)])])
    if style not in ("columns", "freeze"):
        raise Unsupported(f"--format={style}")
    return write_lines(f"{name}{' ' if style == 'columns' else '=='}{versions[name]}" for name in sorted(versions))


def pip_(args: list[str]) -> None:
    if args in (["--version"], ["-V"]):
        return write_lines(["pip of the sandbox, which checks for packages and installs none"])
    flags, (verb, *wanted) = parse(args, _OPTIONS, 1)
    folders = [*filter(None, os.environ.get("PYTHONPATH", "").split(":")), *sys.path]
    present = {_normal(found.name): found.version for found in metadata.distributions(path=folders) if found.name}
    if verb in ("list", "freeze"):
        return _list(present, flags.last("format", "columns") if verb == "list" else "freeze")
    if verb not in ("install", "show"):
        raise Unsupported(f"pip {verb}")
    if "e" in flags:
        raise Unsupported("installing a folder")
    if not wanted and "r" not in flags:
        raise ValueError(f"name a package to {verb}")
    wanted += [line for path in flags.get("r", []) for line in lines_of(read(path).decode())]
    absent = []
    for line in wanted:
        requirement, _, marker = line.partition("#")[0].strip("\ufeff \t\r").partition(";")
        # The sandbox is none of the platforms that a marker singles out.
        if not requirement or requirement.startswith("--") or re.search(r"(?:platform\w*|os_name)\s*==", marker):
            continue
        name = re.split(r"[\s\[<>=!~@]", requirement)[0]
        version = present.get(_normal(name))
        bounds = re.findall(r"(===?|[<>]=?|[!~]=)\s*([\w.*]+)", requirement)
        if version is None and _normal(name) in common.confined_packages:
            if "q" not in flags:
                write_lines([f"Requirement already satisfied: {requirement} (only in a confined process)"])
        elif version is None:
            absent.append(requirement.strip())
        elif not all(_satisfies(version, *bound) for bound in bounds):
            complain(f"{requirement} was asked for, but the sandbox has {version}. That can be imported as it is.")
        elif verb == "show":
            write_lines([f"Name: {name}", f"Version: {version}"])
        elif "q" not in flags:
            write_lines([f"Requirement already satisfied: {requirement} ({version})"])
    if absent:
        import shlex

        complain(
            f"the sandbox does not have {', '.join(absent)}, and nothing can be installed from inside it. "
            "The host can add packages with this command, and --native if one has no wheel for the sandbox: "
            + common.add_command.replace("{}", shlex.join(absent), 1)
        )
