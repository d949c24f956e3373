"""Sets a chain of Python frames aside, and goes on with another.

WebAssembly has one stack, which cannot be switched. But a call from Python to Python does not use it: the frames are
on the heap, each linked to its caller, and one loop in C runs them all. So a function that changes its own link
returns into another chain.

A call that goes through C, as from `sorted` to its key, does use the stack, and leaves an *entry frame* in the chain.
A fiber that has one is *pinned*. It can still be set aside and resumed, but entry frames must be left in the reverse
of the order in which they were made. One that lies under another fiber's is *buried*. A return into it is diverted to
`_landing`, and the fiber is held there until the stack above it is clear.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from . import interpreter
from .interpreter import (
    CALL_LIMIT,
    CALLS_LEFT,
    CONTEXT_VERSION,
    CURRENT_FRAME,
    FLAGS,
    FRAME_STORE,
    INSTRUCTION,
    OWNED_BY_INTERPRETER,
    PER_THREAD,
    PREVIOUS,
    words,
)

_NO_HANDLERS = b""


class Fiber:
    def __init__(self, body: Callable[[], NoReturn] | None) -> None:
        self.body = body
        self._exceptions, chain = interpreter.new_exception_chain()
        # While it is set aside: its share of the thread state, its depth of calls, and its innermost frame.
        self.state = [chain] + [0] * (len(PER_THREAD) - 1)
        self.store = memoryview(bytearray(12)).cast("I")
        self.depth = 0
        self.frame = 0
        # Each entry frame with the frame that returns into it, innermost first. The stack grows towards address 0.
        self.entries: list[tuple[int, int]] = []
        # What the frames that `unwind` took away held.
        self.kept: list[object] = []
        # Whatever the scheduler runs on it.
        self.thread: Any = None


running = _leaving = Fiber(None)
# The fibers that are set aside and pinned.
pinned: set[Fiber] = set()
# Called on a fiber that has to be held. It returns when that fiber's innermost entry frame is no longer buried.
# It is given the address of the namespace of the frame that returned, which is 0 for a function's.
hold: Any = None

_landing_frame = _diverted_namespace = 0
_landed: list[tuple[object, BaseException | None]] = []
_exception_tables: dict[int, int] = {}


def switch(target: Fiber) -> None:
    """Go on with `target`. This returns when another fiber switches back. Call `survey` first."""
    global running, _leaving
    me = _leaving = running
    me.frame = words[CURRENT_FRAME] >> 2
    running = target
    if target.frame:
        pinned.discard(target)
        if pinned and target.entries:
            _divert(target)
        _return_into(target.frame)
    else:
        me.store[:], words[FRAME_STORE] = words[FRAME_STORE], target.store
        me.state = [words[field] for field in PER_THREAD]
        me.depth = words[CALL_LIMIT] - words[CALLS_LEFT]
        for field, value in zip(PER_THREAD, target.state, strict=False):
            words[field] = value
        words[CONTEXT_VERSION] += 1
        words[CALLS_LEFT] = words[CALL_LIMIT]
        _begin(target)
    # Another fiber has returned into this frame, and the thread state is still that fiber's.
    _leaving.store[:], words[FRAME_STORE] = words[FRAME_STORE], me.store
    _leaving.state = [words[field] for field in PER_THREAD]
    _leaving.depth = words[CALL_LIMIT] - words[CALLS_LEFT]
    for field, value in zip(PER_THREAD, me.state, strict=False):
        words[field] = value
    words[CALLS_LEFT] = max(words[CALL_LIMIT] - me.depth, 20)
    words[CONTEXT_VERSION] += 1


def _return_into(frame: int) -> None:
    words[(words[CURRENT_FRAME] >> 2) + PREVIOUS] = frame << 2


def _begin(fiber: Any) -> NoReturn:
    words[(words[CURRENT_FRAME] >> 2) + PREVIOUS] = 0
    fiber.body()
    raise AssertionError("A fiber has no caller to return to")


def survey() -> None:
    """Note the entry frames of the running fiber, which is about to be set aside, and undo its diversion."""
    entries = running.entries = []
    frame = words[CURRENT_FRAME] >> 2
    while caller := words[frame + PREVIOUS] >> 2:
        if caller == _landing_frame:
            words[frame + PREVIOUS] = words[caller + PREVIOUS]
            continue
        if words[caller + FLAGS] >> 16 & 255 == OWNED_BY_INTERPRETER:
            entries.append((caller, frame))
        frame = caller
    if entries:
        pinned.add(running)


def stay() -> None:
    """After `survey`, go on with the running fiber after all."""
    pinned.discard(running)
    if pinned:
        _divert(running)


def height(fiber: Fiber) -> int:
    """Greater for a fiber that is pinned higher on the stack, and 0 for one that is not pinned."""
    return 2**30 - fiber.entries[0][0] if fiber in pinned else 0


def top() -> Fiber:
    """The fiber that is pinned highest, while all are set aside. The main one is always pinned."""
    return max(pinned, key=height)


def _divert(fiber: Fiber) -> None:
    global _diverted_namespace
    highest = top().entries[0][0]
    for entry, frame in fiber.entries:
        if entry > highest:
            words[frame + PREVIOUS] = _landing_frame << 2
            words[_landing_frame + PREVIOUS] = entry << 2
            _diverted_namespace = words[frame + interpreter.LOCALS]
            return


def _landing() -> NoReturn:
    """One frame that all fibers share. It is always inside its call, so a diverted return looks like that call's."""
    while True:
        try:
            _landed.append((_cross(), None))
        except BaseException as error:
            _landed.append((None, error))


def _cross() -> object:
    """Take the place of the frame that was diverted, wait for the stack to clear, and end as that frame did."""
    global _landing_frame
    frame = words[CURRENT_FRAME] >> 2
    landing = words[frame + PREVIOUS] >> 2
    # A return goes on at `return_offset` past the caller's instruction, but a yield always two code units past it.
    words[landing + INSTRUCTION] += 2 * ((words[landing + FLAGS] & 0xFFFF) - 2)
    words[landing + FLAGS] = words[landing + FLAGS] & 0xFFFF0000 | 2
    if not _landing_frame:
        _landing_frame = landing
        switch(_leaving)
    words[frame + PREVIOUS] = words[landing + PREVIOUS]
    value, error = _landed.pop()
    restore_handlers()
    hold(_diverted_namespace)
    if error is None:
        return value
    context, traceback = error.__context__, error.__traceback__
    try:
        raise error
    finally:
        error.__context__, error.__traceback__ = context, traceback and traceback.tb_next
        del error, context, traceback


def _callers(frame: int) -> list[int]:
    found = []
    while frame := words[frame + PREVIOUS] >> 2:
        if frame != _landing_frame and words[frame + FLAGS] >> 16 & 255 < OWNED_BY_INTERPRETER:
            found.append(frame)
    return found


def objects_of(fiber: Fiber) -> list[object]:
    """What the frames of a fiber that is set aside hold."""
    return fiber.kept + [item for frame in _callers(fiber.frame) for item in interpreter.objects_in(frame)]


def unwind(error: BaseException, catcher: Callable[..., object]) -> NoReturn:
    """Raise `error` past every `except`, `finally` and `with` but those of `catcher`, and free nothing on the way.

    The frames' code has no exception table until `restore_handlers` is called.
    """
    for frame in _callers(words[CURRENT_FRAME] >> 2):
        code = words[frame + interpreter.CODE] >> 2
        if code == interpreter.place_of(catcher.__code__):
            break
        running.kept += interpreter.objects_in(frame)
        table = code + interpreter.EXCEPTION_TABLE
        _exception_tables.setdefault(table, words[table])
        words[table] = id(_NO_HANDLERS)
    raise error


def restore_handlers() -> None:
    while _exception_tables:
        table, words[table] = _exception_tables.popitem()


switch(Fiber(_landing))
