"""State that processes share. It lives in the process that made it.

A child works on a copy, and records each call with its result. The parent makes the same calls on the original, and
refuses the run if a result differs.
"""

import itertools
import os
import pickle
from collections import deque
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from queue import Empty, Full
from typing import Any

from .. import threads
from ..threads import calls

type Key = tuple[int, int]
type Outcome = tuple[bool, Any]

# Calls whose results say nothing of what other processes have done.
BLIND = {"put", "close", "task_done", "acquire", "release", "set", "clear", "append", "extend", "update", "__setitem__"}
# Every object that a child may know of.
exported: dict[Key, Shared] = {}
# How many calls have been made, so that a child which found too little is tried again only after a change.
changes = 0
# In a child: the recorder, and the pickled state of its parent's objects.
recorder: Any = None
snapshots: dict[Key, bytes] = {}
_numbers = itertools.count()


def dumps(value: object) -> bytes:
    return bytes(ForkingPickler.dumps(value))


class Shared:
    def __init__(self, state: Any, key: Key | None = None) -> None:
        self.state, self.is_copy = state, key is not None
        self.key = key or (os.getpid(), next(_numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        exported[self.key] = self
        return _find, (self.key,)

    def call(self, name: str, *args: object) -> Any:
        succeeded, value = pickle.loads(self.perform(name, dumps(args)))
        if succeeded:
            return value
        raise value

    def perform(self, name: str, args: bytes) -> bytes:
        """Take pickled arguments, and return a pickled `Outcome`."""
        global changes
        if self.is_copy:
            recorder.call = (self.key, name, args)
        try:
            value = calls.call(getattr(self.state, name), pickle.loads(args), {})
            outcome = True, list(value) if name in ("keys", "values", "items") else value
        except Exception as error:
            outcome = False, error
        result = dumps(outcome)
        changes += 1
        if self.is_copy:
            recorder.record_call(self.key, name, args, result)
        return result


def _find(key: Key) -> Shared:
    if key not in exported:
        state = pickle.loads(snapshots[key])
        if isinstance(state, _Blocking):
            state.is_copy = True
        exported[key] = Shared(state, key)
    return exported[key]


def take_snapshots() -> dict[Key, bytes]:
    taken = dict(snapshots)
    done: set[Key] = set()
    # To pickle one object may export another.
    while keys := exported.keys() - done:
        taken |= {key: dumps(exported[key].state) for key in keys}
        done |= keys
    return taken


class _Blocking:
    is_copy = False

    def _until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        if not self.is_copy or condition():
            while not condition():
                if not threads.wait(condition, timeout):
                    return False
            return True
        if timeout is None or timeout > 0:
            recorder.starve(timeout)
        return False


class Mailbox(_Blocking):
    """A queue, or one direction of a pipe."""

    def __init__(self, capacity: int = 0) -> None:
        self.capacity, self.unfinished = capacity, 0
        self.messages: deque[bytes] = deque()
        # For a pipe: the processes that have its other end open.
        self.writers: set[int] | None = None

    def put(self, message: bytes, timeout: float | None) -> None:
        # A child need not wait for room: the thread that plays it back will.
        if not (self.is_copy and timeout is None) and not self._until(lambda: not self.full(), timeout):
            raise Full
        self.messages.append(message)
        self.unfinished += 1

    def get(self, timeout: float | None) -> bytes:
        if not self.poll(timeout):
            raise Empty
        if not self.messages:
            raise EOFError
        return self.messages.popleft()

    def poll(self, timeout: float | None) -> bool:
        return self._until(lambda: self.messages or self.writers == set(), timeout)

    def open(self, pid: int) -> None:
        self.writers = {*(self.writers or ()), pid}

    def close(self, pid: int) -> None:
        self.writers = {*(self.writers or ())} - {pid}

    def size(self) -> int:
        return len(self.messages)

    def full(self) -> bool:
        return 0 < self.capacity <= len(self.messages)

    def task_done(self) -> None:
        if not self.unfinished:
            raise ValueError("task_done() called too many times")
        self.unfinished -= 1

    def join(self) -> None:
        self._until(lambda: not self.unfinished, None)


class Permits(_Blocking):
    """A lock or a semaphore."""

    def __init__(self, free: int, most: int | None) -> None:
        self.free, self.most = free, most

    def acquire(self, timeout: float | None) -> bool:
        taken = self._until(self.count, timeout)
        self.free -= taken
        return taken

    def release(self) -> None:
        if self.free == self.most:
            raise ValueError("semaphore or lock released too many times")
        self.free += 1

    def count(self) -> int:
        return self.free


class Flag(_Blocking):
    raised = False

    def set(self, raised: bool) -> None:
        self.raised = raised

    def wait(self, timeout: float | None) -> bool:
        return self._until(lambda: self.raised, timeout)


class Memory:
    """A `ctypes` value, or an array of them."""

    def __init__(self, kind: Any, length: int | None, values: tuple[Any, ...]) -> None:
        self.kind, self.length = kind, length
        self.data = bytearray(self._type()(*values))

    def _type(self) -> Any:
        return self.kind if self.length is None else self.kind * self.length

    def use(self, name: str, *args: object) -> object:
        return getattr(self._type().from_buffer(self.data), name)(*args)
