"""Threads and process pools, on one stack.

Threads take turns: one runs until it waits, and `scheduler.py` then picks the next. `fibers.py` says how a thread is
set aside. This file has what `_thread` and `time` hold from the start, since a script may import a name from them
before it starts a thread. The rest is loaded with the first thread, so a script that starts none pays nothing.
"""

import _thread
import posix
import time
from collections.abc import Callable
from types import MethodType
from typing import Any

MAIN_IDENT = _thread.get_ident()
# The identity of the thread that is running.
ident = MAIN_IDENT
# The module `scheduler`, once it has been started.
active: Any = None
# The ids of what daemon threads held at exit. As natively, none of it is finalised, so no generator's `finally` runs.
abandoned: set[int] = set()
# Moves the virtual clock on, and runs no other thread.
pass_time: Callable[[float], object] = time.sleep
# Set by `overlap.py`. Waits for the host's answers, and gives the seconds that it took, or None if none came in time.
wait_outside: Callable[[float | None], float | None] | None = None


def activate() -> Any:
    """Start the scheduler, if need be, and return it."""
    global active
    if not active:
        from . import blocking, scheduler, signals

        blocking.install()
        signals.install()
        active = scheduler
    return active


def wait(attempt: Callable[[], object], timeout: float | None = None) -> bool:
    """Run other threads until `attempt` returns something true. Return False if `timeout` seconds pass first."""
    return bool(attempt()) or ((timeout is None or timeout > 0) and activate().wait(attempt, timeout))


def run_pending() -> None:
    """Run the other threads until each has ended or waits. The clock is not moved on, and those that wait live on."""
    if active:
        active.run_pending()


def stop() -> None:
    """The script has exited. No other thread runs again."""
    if active:
        from . import ending

        ending.abandon_threads()


class Handle:
    """Stands in for `_thread._ThreadHandle`."""

    def __init__(self, ident: int = 0) -> None:
        self.ident, self._done = ident, False

    def is_done(self) -> bool:
        if active and active.turn_is_over:
            active.give_way()
        return self._done

    def _set_done(self) -> None:
        if not self.ident:
            raise RuntimeError("thread not started")
        self._done = True

    def join(self, timeout: float | None = None) -> None:
        if not self.ident:
            raise RuntimeError("thread not started")
        if self.ident == ident and not self._done:
            raise RuntimeError("Cannot join current thread")
        wait(lambda: self._done, None if timeout is None or timeout < 0 else timeout)


def start_joinable_thread(function: Callable[[], object], handle: Handle | None = None, daemon: bool = True) -> Handle:
    from . import calls

    if not callable(function):
        raise TypeError("thread function must be callable")
    handle = handle or Handle()
    if handle.ident:
        raise RuntimeError("thread already started")
    calls.prepare_thread(getattr(function, "__self__", None))
    activate().start(function, handle, daemon)
    return handle


def start_new_thread(function: Callable[..., object], args: tuple[Any, ...], kwargs: Any = None, /) -> int:
    from functools import partial

    if not isinstance(args, tuple):
        raise TypeError("2nd arg must be a tuple")
    return start_joinable_thread(partial(function, *args, **(kwargs or {}))).ident


def sleep(_module: object, seconds: float, /) -> None:
    if active:
        active.sleep(seconds)
    else:
        pass_time(seconds)


def wait_for_answer(seconds: float) -> None:
    """Let the time pass that a request took."""
    if active:
        active.wait_for_answer(lambda: active.wait(None, seconds))
    else:
        pass_time(seconds)


def get_ident(_module: object) -> int:
    return ident


def get_native_id(_module: object) -> int:
    return posix.getpid() + ident - MAIN_IDENT


class _Module(str):
    """What a stand-in is bound to. Like a function in C, it then takes no `self` from a class, and pickles by name."""

    def __reduce__(self) -> tuple[Any, ...]:
        return __import__, (str(self),)


def patch() -> None:
    time.__dict__.update(sleep=MethodType(sleep, _Module("time")))
    _thread.__dict__.update(
        get_ident=MethodType(get_ident, _Module("_thread")),
        get_native_id=MethodType(get_native_id, _Module("_thread")),
        start_joinable_thread=start_joinable_thread,
        start_new_thread=start_new_thread,
        start_new=start_new_thread,
        _ThreadHandle=Handle,
        _make_thread_handle=Handle,
        _count=lambda: len(active.alive) if active else 0,
        _shutdown=lambda: active and active.join_all(),
    )
