"""Runs in a child: does a process's work, or a batch of a pool's tasks, and records the timeline.

The job comes, and the timeline goes back, in the file that is the child's stdin. Each event is pickled as
`(kind, details, bytes on stdout so far, bytes on stderr so far, whether it has had an effect since the last event)`.
An effect is what cannot be held back for later: a change to a file, a request or a call to the host.
"""

import datetime
import gc
import heapq
import os
import pickle
import posix
import signal
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from multiprocessing import process, spawn, util
from types import ModuleType
from typing import Any

from .. import host, threads
from . import sharing, worker_state

# A child that sleeps, or asks the same thing, this often may be waiting for what it can never see.
_MAX_SLEEPS, _MAX_REPEATS = 20_000, 2000
_CHANGES = {f"os.{name}" for name in ("remove", "rename", "rmdir", "link", "symlink", "truncate", "chmod", "utime")}


class Recorder:
    def __init__(self, file: Any) -> None:
        self._file, self._streams = file, (os.dup(1), os.dup(2))
        self._had_effect = False
        # The size of each file that has been opened to be added to.
        self._sizes: dict[str, int] = {}
        self._sleeps = 0
        self._repeats: dict[object, int] = {}
        # The call on a shared object that is under way.
        self.call: object = None
        # How far this process's clock is ahead for the sleeps that it has skipped.
        self.slept = 0.0

    def record(self, kind: str, details: object = None) -> None:
        sizes = {path: _size(path) for path in self._sizes}
        had_effect, self._had_effect, self._sizes = self._had_effect or sizes != self._sizes, False, sizes
        pickle.dump((kind, details, *(os.fstat(fd).st_size for fd in self._streams), had_effect), self._file)
        self._file.flush()

    def stop(self, kind: str, details: object = None) -> None:
        self.record(kind, details)
        os._exit(0)

    def begin_task(self) -> None:
        self._sleeps = 0
        self._repeats.clear()

    def record_call(self, *call: Any) -> None:
        self.record("call", call)
        if call[1] not in sharing.BLIND:
            self._repeats[call] = self._repeats.get(call, 0) + 1
            if self._repeats[call] == _MAX_REPEATS and call[1] in ("wait", "poll", "get", "use", "__getattribute__"):
                self.stop("unfinished")

    def starve(self, timeout: float | None) -> None:
        """The call that is under way would wait for another process."""
        if timeout is None:
            self.stop("blocked", self.call)
        self.record("starved", timeout)

    def sleep(self, really: Callable[[float], object], seconds: float) -> None:
        if threads.active or signal.getitimer(signal.ITIMER_REAL)[0] or not 0 < seconds < 1e9:
            really(seconds)
            return
        self.record("sleep", float(seconds))
        self.slept += seconds
        self._sleeps += 1
        if self._sleeps == _MAX_SLEEPS:
            self.stop("unfinished")

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR):
            path = os.path.abspath(os.fsdecode(args[0]))
            if args[2] & os.O_APPEND:
                self._sizes.setdefault(path, _size(path))
            elif path != os.devnull:
                self._had_effect = True
        elif event in _CHANGES or (event == "sqlite3.connect" and args[0] != ":memory:") or event == "subprocess.Popen":
            self._had_effect = True

    def ask(self, really: Callable[..., bytes], *question: object) -> bytes:
        self._had_effect = True
        return really(*question)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _now(kind: Any, tz: Any = None) -> object:
    return kind.fromtimestamp(time.time(), tz)


def _skip_sleeps(recorder: Recorder) -> None:
    """Every way to read the clock counts the sleeps that were skipped."""
    threads.pass_time = partial(recorder.sleep, threads.pass_time)
    clock = time.__dict__
    for name in ("time", "monotonic", "perf_counter"):
        clock[name] = staticmethod(lambda read=clock[name]: read() + recorder.slept)
        clock[f"{name}_ns"] = staticmethod(lambda read=clock[f"{name}_ns"]: read() + int(recorder.slept * 1e9))
    for name in ("localtime", "gmtime", "ctime"):
        clock[name] = staticmethod(lambda at=None, show=clock[name]: show(time.time() if at is None else at))
    strftime, asctime = time.strftime, time.asctime
    clock["strftime"] = staticmethod(lambda form, at=None: strftime(form, at or time.localtime()))
    clock["asctime"] = staticmethod(lambda at=None: asctime(at or time.localtime()))
    methods = gc.get_referents(vars(datetime.datetime))[0]
    methods["now"] = classmethod(_now)
    sys._clear_internal_caches()  # pyright: ignore[reportAttributeAccessIssue]


def main() -> None:
    file = os.fdopen(os.dup(0), "r+b")
    pid, preparation, source, sharing.snapshots, pickled_process, batch = pickle.load(file)
    file.seek(0)
    file.truncate()
    recorder = sharing.recorder = Recorder(file)
    parent = os.getpid()
    for module in (os, posix):
        vars(module).update(getpid=lambda: pid, getppid=lambda: parent)
    _skip_sleeps(recorder)
    host.ask = partial(recorder.ask, host.ask)
    sys.addaudithook(recorder.audit)

    current: Any = process.current_process()
    current._inheriting = True
    spawn.prepare(preparation)
    if source:
        module = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__mp_main__")
        exec(compile(source, "<code>", "exec"), vars(module))
    util._flush_std_streams()  # pyright: ignore[reportAttributeAccessIssue]
    recorder.record("imported")
    me = pickle.loads(pickled_process)
    del current._inheriting
    if batch:
        me._target, me._args = _work, (recorder, *me._args, *batch)
    # The parent outlives this process, so nothing is ever written to the pipe that would tell of its end.
    code = me._bootstrap(os.pipe()[0])
    recorder.record("done")
    sys.exit(code)


def _work(recorder: Recorder, initializer: Any, initargs: Any, lanes: int, generators: Any, tasks: list[bytes]) -> None:
    flush = util._flush_std_streams  # pyright: ignore[reportAttributeAccessIssue]
    if initializer:
        initializer(*initargs)
    flush()
    recorder.record("ready")
    worker_state.restore_generators(generators)
    state = worker_state.Watch()
    # Tasks are played back side by side, so each starts its clock when one of the pool's workers would be free.
    free_at = [recorder.slept] * lanes
    for task in tasks:
        function, args, kwargs = pickle.loads(task)
        state.note_new_modules()
        recorder.slept = free_at[0]
        recorder.begin_task()
        try:
            outcome = "returned", function(*args, **kwargs), ""
        except BaseException as error:
            outcome = "raised", error, _describe(error)
        try:
            result = outcome[0], sharing.dumps(outcome[1]), outcome[2]
        except Exception as error:
            result = "unpicklable", sharing.dumps((error, repr(outcome[1]))), _describe(error)
        flush()
        recorder.record("result", result)
        heapq.heapreplace(free_at, recorder.slept)
    recorder.record("state", (state.has_changed(), worker_state.save_generators()))


def _describe(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))
