"""Runs the top of a script ahead of any request, so that the host can keep the result (see engine/prelude.ts).

The script's code is not compiled in two parts, which could change its meaning. One copy of it returns at a point where
nothing is on the stack, and another begins with a jump to there.
"""

import os
import posix
import sys
from _random import Random
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from itertools import starmap
from opcode import hasjabs, hasjrel, opmap, stack_effect
from types import CodeType, FrameType
from typing import Any, NoReturn

from . import host, watching

_EXTENDED, _RESUME, _CONSTANT = opmap["EXTENDED_ARG"], opmap["RESUME"], opmap["LOAD_CONST"]
_NAME, _ATTRIBUTE = opmap["LOAD_NAME"], opmap["LOAD_ATTR"]
_JUMPS = frozenset(hasjabs + hasjrel)
_BACK = {opmap["JUMP_BACKWARD"], opmap["JUMP_BACKWARD_NO_INTERRUPT"]}
_ENDS = _BACK | {opmap[name] for name in ("JUMP_FORWARD", "RETURN_VALUE", "RAISE_VARARGS", "RERAISE")}
_RETURN = bytes([opmap["LOAD_SMALL_INT"], 1, opmap["RETURN_VALUE"], 0])
_JUMP_BYTES = 6
# Where one of these comes, the script has most likely got to its request. A wrong guess only costs time.
_WORK_BEGINS = frozenset(("print", "input", "open", "main", "stdin", "argv", "parse_args", "seed"))
_HIDDEN: list[tuple[object, str]] = [
    (sys, "orig_argv"),
    (host, "seed"),
    (posix, "environ"),
    # Each run numbers its files anew.
    (os.stat_result, "st_ino"),
    (os.DirEntry, "inode"),
    # A hook would see the run begin.
    (sys, "settrace"),
    (sys, "setprofile"),
    (sys, "addaudithook"),
    (vars(sys)["monitoring"], "use_tool_id"),
]
# Drawing one number tells whether a generator was used, at a fraction of the cost of its state.
_seed, _draw = Random.seed, Random.getrandbits
_FIRST_DRAW = _draw(Random(watching.UNLIKELY_SEED), 64)

_head: CodeType | None = None
_path = ""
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


# Stands for something that only a run can have. Any use of it gives the prelude up.
_Unknown: Any = type(
    "Unknown",
    (),
    dict.fromkeys(
        {name for name in (*vars(list), *vars(int)) if name[0] == "_"} - {"__new__", "__init__", "__doc__"}
        | {"__getattribute__", "__call__", "__get__"},
        _decline,
    ),
)


class _Arguments(_Unknown):
    def __getitem__(self, index: object) -> str:
        return _path if type(index) is int and index == 0 else _decline()


@contextmanager
def _unseen(verdict: list[bool]) -> Generator[None]:
    """Hide what belongs to a run, and add to `verdict` whether the prelude went without it."""
    random: Any = sys.modules.get("random")
    unknown, arguments, environ = _Unknown(), _Arguments(), os.environ
    stand_ins = [(sys, "argv", arguments), *((owner, name, unknown) for owner, name in _HIDDEN)]
    # With more references, one has been kept for later, as by `from sys import argv`. A frame that is kept holds the
    # code, and the result of a `stat` its type.
    counted = (unknown, arguments, _head, os.stat_result, os.DirEntry)
    generator: Any = random and random._inst
    if random:
        _seed(generator, watching.UNLIKELY_SEED)
        stand_ins.append((random, "getstate", unknown))
    originals = [getattr(owner, name) for owner, name, _ in stand_ins]
    with watching.noting_variables(_variables):
        for owner, name, value in stand_ins:
            setattr(owner, name, value)
        references = [*map(sys.getrefcount, counted)]
        yield
        verdict.append(references == [*map(sys.getrefcount, counted)])
        for at, (owner, name, _) in enumerate(stand_ins):
            verdict.append(vars(owner).get(name) is stand_ins[at][2])
            setattr(owner, name, originals[at])
        # The run begins by setting these two.
        verdict.append(os.environ is environ and sys.modules.get("random") is random)
    if random:
        verdict.append(random._inst is generator and _draw(generator, 64) == _FIRST_DRAW)
        _seed(generator, 0)


def exercise() -> None:
    """Have the image hold this module's bytecode specialised, since each interpreter runs it once."""
    sample = compile("import os\nA = [os.sep]\ndef f(): pass\nif A: f()\nprint(__name__ == '__main__')", "", "exec")
    for _ in range(20):
        _cut(sample, len(sample.co_code))
        with _unseen([]):
            pass


def prepare(script: CodeType | None, limit: int, then: Callable[[CodeType], None]) -> Callable[[], object]:
    """Return what runs the prelude, and says whether it can be kept and which variables it used.

    `then` is given the rest of the script.
    """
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

    def finish(returned: object) -> bytes:
        unseen.__exit__(None, None, None)
        return b"\0".join([bytes([type(returned) is int and all(verdict)]), *_variables])

    # No frame of ours may be beneath the script's.
    run = partial(next, map(finish, starmap(eval, [(_head, vars(sys.modules["__main__"]))])))
    unseen.__enter__()
    return run


def reached(_tail: bytes) -> bytes:
    """The host has cut the prelude off. Return how far it had come."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code is not _head:
        frame = frame.f_back
    return b"%d" % (frame.f_lasti if frame else 0)
