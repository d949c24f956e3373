"""Fits the stdlib's pools, queues and event loop to the scheduler in `threads/`."""

import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from .. import threads
from .builtin import no_process


def futures(module: Any) -> None:
    """Futures that have already finished come back in the order in which they were made."""
    numbers = itertools.count()
    initialize, take_from_end = module.Future.__init__, module._yield_finished_futures

    def __init__(self: Any) -> None:
        initialize(self)
        self._number = next(numbers)

    def _yield_finished_futures(fs: list[Any], waiter: object, ref_collect: tuple[object, ...]) -> Iterator[Any]:
        # Only the first call, for those that had finished before `as_completed` began, is in the order of a set.
        if len(ref_collect) == 1:
            fs.sort(key=lambda future: -future._number)
        return take_from_end(fs, waiter, ref_collect)

    module.Future.__init__ = __init__
    module._yield_finished_futures = _yield_finished_futures


def thread_pool(module: Any) -> None:
    """A worker that is free takes a task as it is submitted."""
    hand_over = module.ThreadPoolExecutor.submit

    @functools.wraps(hand_over)
    def submit(self: Any, fn: Callable[..., object], /, *args: object, **kwargs: object) -> object:
        future = hand_over(self, fn, *args, **kwargs)
        threads.active.give_way()
        return future

    def run(_self: object, task: tuple[Any, Any, Any]) -> object:
        return threads.active.run_task(*task)

    def initialize(self: Any) -> None:
        # The worker has started inside `submit`, which still holds the locks that a task may need to submit another.
        threads.active.give_way()
        set_up(self)

    set_up = module.WorkerContext.initialize
    module.ThreadPoolExecutor.submit = submit
    module.WorkerContext.initialize = initialize
    module.WorkerContext.run = run


def queue(module: Any) -> None:
    class SimpleQueue(module.SimpleQueue):
        __slots__ = ()
        __module__, __qualname__ = "_queue", "SimpleQueue"

        def get(self, block: bool = True, timeout: float | None = None) -> object:
            if block and timeout is not None and timeout < 0:
                raise ValueError("'timeout' must be a non-negative number")
            deadline = None if timeout is None else time.monotonic() + timeout
            while block and self.empty():
                if not threads.wait(self.qsize, deadline and deadline - time.monotonic()):
                    break
            return self.get_nowait()

    module.SimpleQueue = SimpleQueue


def selectors(module: Any) -> None:
    poll = module._PollLikeSelector.select

    def select(self: Any, timeout: float | None = None) -> object:
        if not threads.active:
            return poll(self, timeout)
        from ..threads.blocking import wait_for_files

        return wait_for_files(lambda: poll(self, 0), timeout)

    module._PollLikeSelector.select = select


def event_loop(module: Any) -> None:
    """The loop wakes itself through a pipe, not a socket pair, and goes on with other tasks while one connects."""

    def end(fd: int) -> SimpleNamespace:
        os.set_blocking(fd, False)
        return SimpleNamespace(
            fileno=lambda: fd,
            recv=lambda size: os.read(fd, size),
            send=lambda data: os.write(fd, data),
            close=lambda: os.close(fd),
        )

    def _make_self_pipe(self: Any) -> None:
        self._ssock, self._csock = map(end, os.pipe())
        self._internal_fds += 1
        self._add_reader(self._ssock.fileno(), self._read_from_self)

    def _sock_connect(self: Any, future: Any, sock: Any, address: Any) -> None:
        sock._connect_in(self, address, future)

    module.BaseSelectorEventLoop._make_self_pipe = _make_self_pipe
    module.BaseSelectorEventLoop._sock_connect = _sock_connect


def multiprocessing(module: Any) -> None:
    """A context makes the processes and shared objects of `processes/`. A process cannot be forked."""

    def start(process: object) -> object:
        from ..processes.popen import Popen

        return Popen(process)

    def maker(name: str) -> Callable[..., object]:
        def make(_context: object, *args: object, **kwargs: object) -> object:
            from ..processes import objects

            return (getattr(objects, name, None) or objects.unsupported(name))(*args, **kwargs)

        return make

    module.SpawnProcess._Popen = module.ForkServerProcess._Popen = staticmethod(start)
    module.ForkProcess._Popen = staticmethod(no_process)
    names = "Array Barrier BoundedSemaphore Condition Event JoinableQueue Lock Manager Pipe Queue RLock RawArray"
    for name in f"{names} RawValue Semaphore SimpleQueue Value".split():
        setattr(module.BaseContext, name, maker(name))


def pool(module: Any) -> None:
    from ..processes.pools import Pool

    for name in ("__init__", "close", "terminate", "join"):
        setattr(module.Pool, name, vars(Pool)[name])


def process_pool(module: Any) -> None:
    from ..processes.pools import Executor

    for name in ("__init__", "submit", "shutdown", "_force_shutdown"):
        setattr(module.ProcessPoolExecutor, name, vars(Executor)[name])
