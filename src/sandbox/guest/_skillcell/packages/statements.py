"""Reads in a script's bytecode which imports it is about to make. Each is a module, then the names taken from it."""

import sys
from opcode import opmap
from types import CodeType, FrameType, ModuleType

_IMPORT, _NUMBER, _CONSTANT = opmap["IMPORT_NAME"], opmap["LOAD_SMALL_INT"], opmap["LOAD_CONST"]
_ATTRIBUTE, _STORE_ATTRIBUTE = opmap["LOAD_ATTR"], opmap["STORE_ATTR"]
_NAME, _GLOBAL, _EXTENDED = opmap["LOAD_NAME"], opmap["LOAD_GLOBAL"], opmap["EXTENDED_ARG"]
# What import statements, docstrings and flags such as `HAS_NUMPY = True` are made of. None of it branches.
_PASSIVE_NAMES = """
    BUILD_SET CACHE CALL_INTRINSIC_1 EXTENDED_ARG IMPORT_FROM IMPORT_NAME LOAD_CONST LOAD_SMALL_INT MAKE_CELL NOP
    POP_TOP RESUME STORE_DEREF STORE_FAST STORE_GLOBAL STORE_NAME SWAP
"""
_PASSIVE = {opmap[name] for name in _PASSIVE_NAMES.split()}


def current(name: str) -> list[str]:
    """The import of `name` that is under way, and those that follow. None, if code before it may have set the scene."""
    frames: list[FrameType] = []
    frame = sys._getframe(2)
    while frame:
        if "importlib" not in frame.f_code.co_filename:
            frames.append(frame)
        frame = frame.f_back
    if not frames or any(map(_has_changed_a_module, frames)):
        return []
    code, at = frames[0].f_code.co_code, frames[0].f_lasti
    if code[at] != _IMPORT:
        return [name]
    while at > 0 and code[at] != _NUMBER:
        at -= 2
    found = following(frames[0].f_code, at)
    return found if found and f"{found[0].replace(' ', '.')}.".startswith(f"{name}.") else [name]


def following(function: CodeType, start: int) -> list[str]:
    """The absolute imports from `start` on, up to anything else, and without those of the stdlib."""
    code = function.co_code
    found: list[str] = []
    level = names = extension = 0
    for at in range(start, len(code), 2):
        op, argument = code[at], code[at + 1] | extension
        extension = argument << 8 if op == _EXTENDED else 0
        if op not in _PASSIVE or (op == _IMPORT and level):
            break
        if op == _NUMBER:
            level = argument
        elif op == _CONSTANT:
            names = argument
        elif op == _IMPORT and (module := function.co_names[argument]).partition(".")[0] not in sys.stdlib_module_names:
            found.append(" ".join((module, *(function.co_consts[names] or ()))))
    return found


def _has_changed_a_module(frame: FrameType) -> bool:
    """Whether the script's own code has passed a line such as `config.strict = True`, which an import could read."""
    function = frame.f_code
    if function.co_filename.startswith(("/packages/", "/lib/")):
        return False
    ops, arguments = function.co_code[: frame.f_lasti : 2], function.co_code[1::2]
    at = 0
    while (at := ops.find(_STORE_ATTRIBUTE, at + 1)) > 0:
        owner = at - 1
        while owner > 0 and ops[owner] in (0, _ATTRIBUTE, _EXTENDED):
            owner -= 1
        if ops[owner] in (_NAME, _GLOBAL) and function.co_names[arguments[at]] != "dont_write_bytecode":
            name = function.co_names[arguments[owner] >> (ops[owner] == _GLOBAL)]
            if isinstance(frame.f_globals.get(name), ModuleType):
                return True
    return False
