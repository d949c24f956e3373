"""Thread pools and asyncio on one thread. A pool runs each task as it is submitted."""

import contextvars
import itertools
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from .builtin import no_process


def futures(module: Any) -> None:
    """Finished futures come back in the order in which they were made."""
    numbers = itertools.count()
    initialize, unordered = module.Future.__init__, module.as_completed

    def __init__(self: Any) -> None:
        initialize(self)
        self._number = next(numbers)

    def as_completed(fs: Iterable[Any], timeout: float | None = None) -> Iterator[Any]:
        distinct = set(fs)
        finished = {future for future in distinct if future.done()}
        yield from sorted(finished, key=lambda future: future._number)
        yield from unordered(distinct - finished, timeout)

    module.Future.__init__ = __init__
    module.as_completed = as_completed


@contextmanager
def _outside_event_loop() -> Generator[None]:
    """A real worker thread would not be inside the caller's loop or task."""
    state: Any = sys.modules.get("_asyncio")
    loop = state and state._get_running_loop()
    if not loop:
        yield
        return
    task = state._swap_current_task(loop, None)
    state._set_running_loop(None)
    try:
        yield
    finally:
        state._set_running_loop(loop)
        state._swap_current_task(loop, task)


def thread_pool(module: Any) -> None:
    def submit(self: Any, fn: Callable[..., object], /, *args: object, **kwargs: object) -> object:
        if self._broken:
            raise self.BROKEN(self._broken)
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        future = module._base.Future()
        with _outside_event_loop():
            if context := context_of(self):
                item = module._WorkItem(future, self._resolve_work_item_task(fn, args, kwargs))
                self._variables.copy().run(item.run, context)
            else:
                future.set_exception(self.BROKEN(self._broken))
        return future

    def context_of(pool: Any) -> object:
        if not hasattr(pool, "_context"):
            pool._context = pool._create_worker_context()
            # A worker has context variables of its own, such as the precision of `decimal`.
            pool._variables = contextvars.Context()
            try:
                pool._variables.run(pool._context.initialize)
            except Exception:
                module._base.LOGGER.critical("Exception in initializer:", exc_info=True)
                pool._initializer_failed()
                return None
        return pool._context

    module.ThreadPoolExecutor.submit = submit


def event_loop(module: Any) -> None:
    """The loop wakes itself through a pipe, not a socket pair, and needs no thread to shut its pool down."""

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

    async def shutdown_default_executor(self: Any, timeout: float | None = None) -> None:
        self._executor_shutdown_called = True
        if self._default_executor is not None:
            self._default_executor.shutdown()

    module.BaseSelectorEventLoop._make_self_pipe = _make_self_pipe
    module.BaseSelectorEventLoop.shutdown_default_executor = shutdown_default_executor


def multiprocessing(module: Any) -> None:
    module.BaseProcess.start = no_process


def process_pool(module: Any) -> None:
    module._check_system_limits = no_process
