"""Runs the top of a script ahead of any request, so that the host can keep the result (see engine/prelude.ts).

The script's code is not compiled in two parts, which could change its meaning. One copy of it returns at a point where
nothing is on the stack, and another begins with a jump to there.
"""

import os
import sys
from _opcode import stack_effect
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, contextmanager
from functools import partial
from opcode import hasjump, opmap
from types import CodeType, FrameType
from typing import Any, NoReturn

from . import host, watching

_EXTENDED, _RESUME, _CONSTANT = opmap["EXTENDED_ARG"], opmap["RESUME"], opmap["LOAD_CONST"]
_NAME, _ATTRIBUTE = opmap["LOAD_NAME"], opmap["LOAD_ATTR"]
_JUMPS = frozenset(hasjump)
_BACK = {opmap["JUMP_BACKWARD"], opmap["JUMP_BACKWARD_NO_INTERRUPT"]}
_ENDS = _BACK | {opmap[name] for name in ("JUMP_FORWARD", "RETURN_VALUE", "RAISE_VARARGS", "RERAISE")}
_RETURN = bytes([opmap["LOAD_SMALL_INT"], 1, opmap["RETURN_VALUE"], 0])
_JUMP_BYTES = 6
# Where one of these comes, the script has most likely got to its request. A wrong guess only costs time.
_WORK_BEGINS = frozenset(("print", "input", "open", "main", "stdin", "argv", "parse_args", "seed"))
# The interpreter or its C library reads these by itself.
_READ_UNSEEN = ("TZ", "LANG", "LC_", "PYTHON", "SKILLCELL_", "TMPDIR")

_head: CodeType | None = None
_variables: set[bytes] = set()


def _cut(script: CodeType, limit: int) -> tuple[int, int]:
    """Return where the first statement begins, and the last point up to `limit` that can end a prelude, or 0."""
    code, names, constants = script.co_code, script.co_names, script.co_consts
    depths: dict[int, int] = {}
    targets: set[int] = set()
    points: list[int] = []
    start = code[::2].index(_RESUME) * 2 + 2
    depth: int | None = 0
    extension = furthest = 0
    for at in range(start, len(code), 2):
        if not (op := code[at]):
            continue
        argument = code[at + 1] | extension
        depth = depths.get(at, depth)
        if depth == 0 and not extension and furthest <= at <= limit:
            points.append(at)
        extension = argument << 8 if op == _EXTENDED else 0
        if op in _JUMPS:
            after = at + 2
            while after < len(code) and not code[after]:
                after += 2
            target = after - 2 * argument if op in _BACK else after + 2 * argument
            targets.add(target)
            if depth is not None:
                depths[target] = depth + stack_effect(op, argument, jump=True)
                furthest = max(furthest, target)
        elif (
            (op == _NAME and names[argument] in _WORK_BEGINS)
            or (op == _ATTRIBUTE and names[argument >> 1] in _WORK_BEGINS)
            or (op == _CONSTANT and constants[argument] == "__main__")
        ):
            limit = min(limit, at)
        if depth is not None:
            depth = None if op in _ENDS else depth + stack_effect(op, argument, jump=False)
    if targets.isdisjoint(range(start, start + _JUMP_BYTES)):
        for at in reversed(points):
            if at >= start + _JUMP_BYTES and at + 2 not in targets and at + len(_RETURN) < len(code):
                return start, at
    return start, 0


def _patched(script: CodeType, at: int, instructions: bytes) -> CodeType:
    code = script.co_code
    return script.replace(co_code=code[:at] + instructions + code[at + len(instructions) :])


def _decline(*_args: object) -> NoReturn:
    host.request("decline")
    raise AssertionError


# Stands for the arguments or the seed. Any use of it gives the prelude up.
_Unknown: Any = type(
    "Unknown",
    (),
    dict.fromkeys(
        {name for name in (*vars(list), *vars(int), "__call__") if name[0] == "_"} - {"__new__", "__init__", "__doc__"},
        _decline,
    )
    | {"__getitem__": lambda _self, index: _path if type(index) is int and index == 0 else _decline()},
)
_path = ""


@contextmanager
def _unseen(verdict: list[bool]) -> Generator[None]:
    """Hide what a request sets, and add to `verdict` whether the prelude went without it."""
    random: Any = sys.modules.get("random")
    unknown = _Unknown()
    with ExitStack() as stack:
        stack.enter_context(watching.noting_variables(_variables))
        for owner, name in ((sys, "argv"), (sys, "orig_argv"), (host, "seed")):
            stack.enter_context(watching.replaced(owner, name, unknown))
        state = None
        if random:
            stack.callback(random.setstate, random.getstate())
            random.seed(watching.UNLIKELY_SEED)
            state = random.getstate()
            stack.enter_context(watching.replaced(random, "getstate", unknown))
        references = sys.getrefcount(unknown)
        yield
        # With more references, it has been kept for later, as by `from sys import argv`.
        verdict.append(sys.getrefcount(unknown) == references and sys.argv is sys.orig_argv is unknown)
        verdict.append(not random or random._inst.getstate() == state)


def prepare(script: CodeType | None, limit: int, then: Callable[[CodeType], None]) -> Callable[[], object]:
    """Return what runs the prelude, and says whether it can be kept. `then` is given the rest of the script."""
    global _head, _path
    start, cut = _cut(script, limit) if script else (0, 0)
    if not (script and cut):
        return lambda: b"\1"
    _head, _path = _patched(script, cut, _RETURN), sys.argv[0]
    distance = (cut - start - _JUMP_BYTES) // 2
    jump = [_EXTENDED, distance >> 16, _EXTENDED, distance >> 8 & 255, opmap["JUMP_FORWARD"], distance & 255]
    then(_patched(script, start, bytes(jump)))
    verdict: list[bool] = []
    unseen = _unseen(verdict)
    unseen.__enter__()

    def finish(returned: object) -> bytes:
        unseen.__exit__(None, None, None)
        return bytes([type(returned) is int and all(verdict)])

    # No frame of ours may be beneath the script's.
    return partial(next, map(finish, map(eval, [_head], [vars(sys.modules["__main__"])], strict=True)))


def reached(_tail: bytes) -> bytes:
    """The host has cut the prelude off. Return how far it had come."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code is not _head:
        frame = frame.f_back
    return b"%d" % (frame.f_lasti if frame else 0)


def check(variables: Iterable[str]) -> None:
    """Start the run again without the prelude, if one of its variables could have changed that."""
    if _head and any(
        name.startswith(_READ_UNSEEN) or not _variables.isdisjoint((os.fsencode(name), watching.EVERY_VARIABLE))
        for name in variables
    ):
        _decline()
