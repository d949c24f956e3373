"""Tells a script's own use of an attribute from a library's."""

import functools
from opcode import opmap
from types import CodeType, FrameType

from ..imports import is_own_code

_EXTENDED, _NULL, _CALL, _STAR_IMPORT = (
    opmap[name] for name in ("EXTENDED_ARG", "PUSH_NULL", "CALL", "CALL_INTRINSIC_1")
)
_ATTRIBUTE, _GLOBAL, _NAME = opmap["LOAD_ATTR"], opmap["LOAD_GLOBAL"], opmap["LOAD_NAME"]
_CALLS = {_CALL, opmap["CALL_KW"], opmap["CALL_FUNCTION_EX"]}
# The instructions that look up an attribute, with how many bits of flags come below its index in `co_names`.
_FLAG_BITS = {_ATTRIBUTE: 1, opmap["LOAD_SUPER_ATTR"]: 2, opmap["IMPORT_FROM"]: 0}
# numpy passes its real function to these methods, which may test it with `ufunc is np.add`.
_PROTOCOLS, _IS = {"__array_ufunc__", "__array_function__"}, opmap["IS_OP"]
_is_own_file = functools.cache(is_own_code)


def is_own(frame: FrameType) -> bool:
    return _is_own_file(frame.f_code.co_filename)


def is_own_lookup(frame: FrameType, name: str) -> bool:
    """Whether the script's own code is asking for this attribute.

    Compiled code has no frame, so the script's is also on top while a Cython function that it called looks something
    up. The instruction that the frame has come to tells the two apart.
    """
    code = frame.f_code
    if not _is_own_file(code.co_filename):
        return False
    instructions, at = code.co_code, frame.f_lasti
    operation = instructions[at]
    if operation in _FLAG_BITS:
        if code.co_name in _PROTOCOLS and next(filter(None, instructions[at + 2 :: 2])) == _IS:
            return False
        # This is on the path of every call, so the usual case does without `_argument`.
        argument = instructions[at + 1] if instructions[at - 2] != _EXTENDED else _argument(instructions, at)
        return code.co_names[argument >> _FLAG_BITS[operation]] == name
    if operation == _CALL:
        return "getattr" in code.co_names and _calls_getattr(code, at)
    return operation == _STAR_IMPORT


def _argument(instructions: bytes, at: int) -> int:
    if instructions[at - 2] != _EXTENDED:
        return instructions[at + 1]
    return _argument(instructions, at - 2) << 8 | instructions[at + 1]


def _calls_getattr(code: CodeType, call: int) -> bool:
    """Go back to where the call's function was loaded, past the calls among its arguments."""
    instructions, unmatched = code.co_code, 1
    for at in range(call - 2, 0, -2):
        operation = instructions[at]
        if operation in _CALLS:
            unmatched += 1
        elif operation == _NULL or (operation in (_ATTRIBUTE, _GLOBAL) and instructions[at + 1] & 1):
            unmatched -= 1
            if unmatched:
                continue
            if operation == _GLOBAL:
                return code.co_names[_argument(instructions, at) >> 1] == "getattr"
            return instructions[at - 2] == _NAME and code.co_names[_argument(instructions, at - 2)] == "getattr"
    return False
