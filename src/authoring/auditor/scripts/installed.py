"""Tells what the package folder has, and which packages of a venv need native code, from their metadata alone."""

import os
import re
from importlib.metadata import distributions

from catalog import OPTIONAL_EXTENSIONS

FOLDER = "/packages"


def folder_names() -> list[str]:
    return os.listdir(FOLDER) if os.path.isdir(FOLDER) else []


def folder_modules() -> set[str]:
    return {name.partition(".")[0] for name in folder_names()}


def normalize(requirement: str) -> str:
    return re.sub(r"[_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def native_modules(folder: str) -> set[str]:
    """The top-level modules of each distribution that has extension modules, or requires one that has."""
    modules: dict[str, set[str]] = {}
    requires: dict[str, set[str]] = {}
    native: set[str] = set()
    # A compiled package gives way to a wheel.
    usable = OPTIONAL_EXTENSIONS | {normalize(name.partition("-")[0]) for name in folder_names() if "-" in name}
    for distribution in distributions(path=[folder]):
        name = normalize(distribution.name or "")
        paths = [line.partition(",")[0] for line in (distribution.read_text("RECORD") or "").splitlines()]
        modules[name] = {re.split(r"[/.]", path)[0] for path in paths}
        requires[name] = {
            normalize(line) for line in distribution.requires or [] if "extra" not in line.partition(";")[2]
        }
        if name not in usable and any(path.endswith((".so", ".pyd")) for path in paths):
            native.add(name)
    while more := {name for name, needed in requires.items() if needed & native} - native:
        native |= more
    return {module for name in native for module in modules[name]}
