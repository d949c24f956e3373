"""`multiprocessing.Pool`, `ThreadPool` and `ProcessPoolExecutor`. The methods here replace those of the stdlib's.

The stdlib's own helper threads talk through semaphores and pipes, which need processes that run side by side.
"""

import os
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from queue import SimpleQueue
from typing import Any

from .. import threads
from . import playback
from .workers import Task, WorkerDied, Workers


class Crew:
    """Threads that take jobs in order, one thread for each worker of a pool."""

    def __init__(
        self, size: int, make_thread: Any = threading.Thread, set_up: Callable[[], object] | None = None
    ) -> None:
        self.jobs: deque[Callable[[], object]] = deque()
        self.closed = False
        self._set_up = set_up
        self.threads = [make_thread(target=self._work) for _ in range(size)]
        for thread in self.threads:
            thread.daemon = True
            thread.start()

    def _work(self) -> None:
        if self._set_up:
            self._set_up()
        while self.jobs or not self.closed:
            threads.wait(lambda: self.jobs or self.closed)
            if self.jobs:
                threads.active.run_task(self.jobs.popleft(), (), {})

    def join(self) -> None:
        for thread in self.threads:
            if thread is not threading.current_thread():
                thread.join()


def _workers(context: Any, size: int, initializer: Any, initargs: Any, most_tasks: int | None, daemon: bool) -> Workers:
    if context.get_start_method() == "fork":
        os.fork()  # It is refused.

    def make() -> Any:
        process = context.Process(args=(initializer, tuple(initargs)), daemon=daemon)
        if daemon:
            process.name = process.name.replace("Process", "PoolWorker")
        return process

    return Workers(make, size, most_tasks)


class Pool:
    def __init__(
        self: Any,
        processes: int | None = None,
        initializer: Any = None,
        initargs: Any = (),
        maxtasksperchild: int | None = None,
        context: Any = None,
    ) -> None:
        self._state, self._pool = "INIT", []
        size = self._processes = (os.cpu_count() or 1) if processes is None else processes
        if size < 1:
            raise ValueError("Number of processes must be at least 1")
        if maxtasksperchild is not None and (not isinstance(maxtasksperchild, int) or maxtasksperchild <= 0):
            raise ValueError("maxtasksperchild must be a positive int or None")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        self._ctx, self._cache, self._taskqueue = context or get_context(), {}, SimpleQueue()
        # Natively one thread runs all the callbacks.
        self._delivering = threading.Lock()
        if self._wrap_exception:
            self._workers = _workers(self._ctx, size, initializer, initargs, maxtasksperchild, True)
            self._crew = Crew(size)
        else:
            self._workers = None
            self._crew = Crew(size, partial(self.Process, self._ctx), initializer and partial(initializer, *initargs))
        self._pool, self._state = self._crew.threads, "RUN"
        threading.Thread(target=Pool._feed, args=(self,), daemon=True).start()

    def _feed(self: Any) -> None:
        while work := self._taskqueue.get():
            calls, set_length = work
            index = -1
            for job, index, *call in calls:
                if self._state == "TERMINATE":
                    return
                task = Task(*call)
                if self._workers:
                    self._workers.waiting[task] = None
                self._crew.jobs.append(partial(Pool._run, self, job, index, task))
            if set_length:
                set_length(index + 1)
        self._crew.closed = True

    def _run(self: Any, job: int, index: int, task: Task) -> None:
        from multiprocessing.pool import MaybeEncodingError, RemoteTraceback  # pyright: ignore

        if self._workers:
            try:
                kind, value, traceback = self._workers.run(task)
            except WorkerDied:
                playback.refuse("a pool whose worker has died")
            if kind == "unpicklable":
                error, shown = value
                value = MaybeEncodingError(error, None)
                value.value = shown
            elif traceback and not isinstance(value, Exception):
                playback.refuse("a pool whose worker has died")
            elif traceback:
                value.__cause__ = RemoteTraceback(f'\n"""\n{traceback}"""')
            result = kind == "returned", value
        else:
            try:
                result = True, threads.active.run_task(*task.call)
            except Exception as error:
                result = False, error
        with self._delivering:
            if self._state != "TERMINATE" and job in self._cache:
                self._cache[job]._set(index, result)

    def close(self: Any) -> None:
        if self._state == "RUN":
            self._state = "CLOSE"
            self._taskqueue.put(None)

    def terminate(self: Any) -> None:
        if self._workers and self._state != "TERMINATE":
            self._workers.kill()
        self._state, self._crew.closed = "TERMINATE", True
        self._taskqueue.put(None)
        self._crew.jobs.clear()

    def join(self: Any) -> None:
        if self._state == "RUN":
            raise ValueError("Pool is still running")
        if not self._workers or self._state == "CLOSE":
            self._crew.join()
        if self._workers and self._state == "CLOSE":
            self._workers.start_the_rest()


class Executor:
    def __init__(
        self: Any,
        max_workers: int | None = None,
        mp_context: Any = None,
        initializer: Any = None,
        initargs: Any = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        size = self._max_workers = (os.cpu_count() or 1) if max_workers is None else max_workers
        if size <= 0:
            raise ValueError("max_workers must be greater than 0")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        if max_tasks_per_child is not None and not isinstance(max_tasks_per_child, int):
            raise TypeError("max_tasks_per_child must be an integer")
        if max_tasks_per_child is not None and max_tasks_per_child <= 0:
            raise ValueError("max_tasks_per_child must be >= 1")
        self._mp_context = mp_context or get_context("spawn" if max_tasks_per_child else None)
        self._start = partial(_workers, self._mp_context, size, initializer, initargs, max_tasks_per_child, False)
        self._workers = self._crew = None
        self._futures, self._broken, self._shutdown_thread = {}, False, False

    def submit(self: Any, fn: Callable[..., object], /, *args: object, **kwargs: object) -> Any:
        from concurrent.futures import Future
        from concurrent.futures.process import BrokenProcessPool

        if self._broken:
            raise BrokenProcessPool("A child process terminated abruptly, the process pool is not usable anymore")
        if self._shutdown_thread:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if not self._crew:
            self._workers = self._start()
            self._crew = Crew(self._max_workers)
            threading._register_atexit(self.shutdown)  # pyright: ignore[reportAttributeAccessIssue]
        future: Any = Future()
        task = Task(
            fn, args, kwargs, lambda: future.done() or future.running() or future.set_running_or_notify_cancel()
        )
        self._futures[future] = self._workers.waiting[task] = None
        future.add_done_callback(lambda _: (self._workers.waiting.pop(task, None), self._futures.pop(future)))
        self._crew.jobs.append(partial(Executor._run, self, future, task))
        return future

    def _run(self: Any, future: Any, task: Task) -> None:
        from concurrent.futures.process import _RemoteTraceback  # pyright: ignore[reportAttributeAccessIssue]

        if not future.running() and not future.set_running_or_notify_cancel():
            return
        try:
            kind, value, traceback = self._workers.run(task)
        except Exception:
            return Executor._break(self)
        if kind == "returned":
            future.set_result(value)
        elif kind != "killed":
            error = value[0] if kind == "unpicklable" else value
            if traceback:
                error.__cause__ = _RemoteTraceback(f'\n"""\n{traceback}"""')  # pyright: ignore[reportArgumentType]
            future.set_exception(error)

    def _break(self: Any) -> None:
        from concurrent.futures.process import BrokenProcessPool

        self._broken = self._crew.closed = True
        self._crew.jobs.clear()
        self._workers.kill()
        reason = "A process in the process pool was terminated abruptly while the future was running or pending."
        for future in [*self._futures]:
            future.set_exception(BrokenProcessPool(reason))

    def shutdown(self: Any, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shutdown_thread = True
        if not self._crew:
            return
        # Natively the first few are already on their way to the workers.
        for future in [*self._futures][self._max_workers + 1 :] if cancel_futures else ():
            future.cancel()
        self._crew.closed = True
        if wait and not self._broken:
            self._crew.join()

    def _force_shutdown(self: Any, _operation: str) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        if self._crew:
            Executor._break(self)
