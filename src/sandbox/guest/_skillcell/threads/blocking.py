"""Makes the calls that block in C wait through the scheduler. Locks that exist already change with their type."""

import _thread
import os
import select
import threading
from collections.abc import Callable
from operator import index
from typing import Any

from .. import threads
from . import fibers, scheduler
from .interpreter import set_methods

_Lock: Any = _thread.LockType
_RLock: Any = _thread.RLock
_take, _take_again, _release = _Lock.acquire, _RLock.acquire, _RLock.release
_count, _save = _RLock._recursion_count, _RLock._release_save
_notify, _select, _read = threading.Condition.notify, select.select, os.read

# The threads that wait for each lock. A newcomer queues behind them.
_queues: dict[object, list[scheduler.Thread]] = {}
# To C, all threads are one. A reentrant lock that is taken and is not listed here is the main thread's.
_owners: dict[object, scheduler.Thread] = {}


def _acquire(lock: object, attempt: Callable[[], bool], blocking: bool, timeout: float) -> bool:
    if timeout != -1:
        _take(_Lock(), blocking, timeout)  # It raises the right error for bad arguments.
    if not blocking or timeout == 0:
        return attempt()
    if lock not in _queues and attempt():
        return True
    queue, me = _queues.setdefault(lock, []), scheduler.current
    queue.append(me)
    try:
        return scheduler.wait(attempt, None if timeout == -1 else timeout)
    finally:
        queue.remove(me)
        if not queue:
            del _queues[lock]


def acquire(self: Any, blocking: bool = True, timeout: float = -1) -> bool:
    if scheduler.turn_is_over:
        scheduler.give_way()
    if timeout == -1 and self not in _queues and _take(self, False):
        return True
    return _acquire(self, lambda: _take(self, False), blocking, timeout)


def _is_owned(self: Any) -> bool:
    return _count(self) > 0 and _owners.get(self, scheduler.main) is scheduler.current


def acquire_reentrant(self: Any, blocking: bool = True, timeout: float = -1) -> bool:
    if _is_owned(self):
        return _take_again(self, blocking, timeout)
    if scheduler.turn_is_over:
        scheduler.give_way()
    me = scheduler.current

    def attempt() -> bool:
        if _count(self):
            return False
        if me is not scheduler.main:
            _owners[self] = me
        return _take_again(self)

    return _acquire(self, attempt, blocking, timeout)


def release_reentrant(self: Any, *_exception: object) -> None:
    if not _is_owned(self):
        raise RuntimeError("cannot release un-acquired lock")
    _release(self)
    if not _count(self):
        _owners.pop(self, None)


def _release_save(self: Any) -> object:
    _owners.pop(self, None)
    return _save(self)


def _acquire_restore(self: Any, state: tuple[int, int]) -> None:
    for _ in range(state[0]):
        acquire_reentrant(self)


def notify(self: Any, n: int = 1) -> None:
    """Any waiter may be woken. One that is pinned above the rest goes first, since they could not get far."""
    if len(fibers.pinned) > 1 and len(self._waiters) > 1:

        def height(waiter: object) -> int:
            return max((fibers.height(thread.fiber) for thread in _queues.get(waiter, ())), default=0)

        waiters = sorted(self._waiters, key=height, reverse=True)
        self._waiters.clear()
        self._waiters.extend(waiters)
    _notify(self, n)


def _of_its_lock(name: str) -> property:
    """A `Condition` keeps bound methods of its lock, which in an older one are still those in C."""
    own = vars(threading.Condition).get(name)

    def get(self: Any) -> object:
        return getattr(self._lock, name, None) or own.__get__(self)  # pyright: ignore[reportOptionalMemberAccess]

    return property(get, lambda _self, _method: None)


def wait_for_files(look: Callable[[], Any], timeout: float | None) -> Any:
    """`look` polls some descriptors. Return its first answer that names any, or else its last."""
    found = look()

    def attempt() -> bool:
        nonlocal found
        try:
            found = look()
        except OSError, ValueError:
            found = None  # The thread that waits looks again, and gets the error.
        return found is None or any(found)

    if not any(found) and (timeout is None or timeout > 0):
        scheduler.wait(attempt, timeout)
    return look() if found is None else found


def select_files(readers: Any, writers: Any, others: Any, timeout: float | None = None, /) -> Any:
    if timeout is not None and timeout <= 0:
        return _select(readers, writers, others, timeout)
    files = list(readers), list(writers), list(others)
    return wait_for_files(lambda: _select(*files, 0), timeout)


def read(fd: int, length: int, /) -> bytes:
    if scheduler.alive and index(fd) >= 0 and length and os.get_blocking(fd):
        poller = select.poll()
        poller.register(fd, select.POLLIN)
        threads.wait(lambda: poller.poll(0))
    return _read(fd, length)


def install() -> None:
    set_methods(_Lock, acquire=acquire, acquire_lock=acquire, __enter__=acquire)
    set_methods(
        _RLock,
        acquire=acquire_reentrant,
        __enter__=acquire_reentrant,
        release=release_reentrant,
        __exit__=release_reentrant,
        _is_owned=_is_owned,
        _recursion_count=lambda self: _count(self) if _is_owned(self) else 0,
        _release_save=_release_save,
        _acquire_restore=_acquire_restore,
    )
    for name in ("acquire", "release", "_is_owned", "_release_save", "_acquire_restore"):
        setattr(threading.Condition, name, _of_its_lock(name))
    threading.Condition.notify = notify
    select.select, os.read = select_files, read
