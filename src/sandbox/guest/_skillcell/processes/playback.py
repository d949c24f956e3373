"""Runs in the parent: starts a child on a job, and plays its timeline back on a thread."""

import itertools
import os
import pickle
import re
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from multiprocessing import context, spawn, util  # pyright: ignore[reportAttributeAccessIssue]
from typing import Any, NamedTuple, NoReturn

from .. import children, host, shutdown, startup, threads
from . import sharing

_COMMAND = ["python3", "-P", "-c", "import _skillcell.processes.recording as child; child.main()"]
_pids = itertools.count(1)
# Held while a timeline that reads shared objects is recorded or played, so that no other such child comes between.
turn = threading.Lock()
# Natively a fork server imports the main module once. This is None until then, and then whether that had an effect.
_import_had_effect: bool | None = None


class Event(NamedTuple):
    """See `recording.py`. The output and the effect came before the event itself."""

    kind: str
    details: Any
    stdout: bytes
    stderr: bytes
    had_effect: bool


type Timeline = deque[Event]


def refuse(what: str) -> NoReturn:
    host.refuse("subprocess", what)
    _fail()


def _fail() -> NoReturn:
    util._flush_std_streams()  # pyright: ignore[reportAttributeAccessIssue]
    os._exit(1)


class Child:
    """All that is settled when a process is started. It can be run later, and more than once."""

    def __init__(self, process: Any) -> None:
        util._flush_std_streams()  # pyright: ignore[reportAttributeAccessIssue]
        self.pid = os.getpid() * 100 + next(_pids)
        self._is_spawned = (process._start_method or context._default_context.get_start_method()) == "spawn"
        # The pipes that it has inherited for writing.
        self.pipes: list[sharing.Shared] = []
        self._environment = dict(os.environ)
        self._preparation = spawn.get_preparation_data(process.name)
        self._preparation.update(sys_path=[*self._preparation["sys_path"]], authkey=bytes(process.authkey))
        context.set_spawning_popen(self)  # pyright: ignore[reportArgumentType]
        try:
            self._process = sharing.dumps(process)
        finally:
            context.set_spawning_popen(None)

    def duplicate_for_child(self, _fd: int) -> NoReturn:
        refuse("a process that inherits a descriptor")

    def record(self, batch: tuple[Any, ...] | None = None) -> Timeline:
        """The last event is "exit", or one at which the child could not go on."""
        global _import_had_effect
        if _import_had_effect and not self._is_spawned:
            refuse("processes whose main module writes files as it is imported")
        needs_main = any(b"__main__" in one for one in (self._process, *(batch[-1] if batch else ())))
        job = (self.pid, self._preparation, needs_main and _guarded_code(), sharing.take_snapshots())
        timeline = _run((*job, self._process, batch), self._environment)
        if self._is_spawned:
            return timeline
        start_up = take_until(timeline, "imported")
        if start_up[-1].kind != "imported":
            play(start_up)
            _fail()  # As natively, where the fork server dies. Its traceback says why.
        if _import_had_effect is None:
            _import_had_effect = has_effect(start_up)
            play(start_up)
        return timeline


def forget_main_module() -> None:
    """Each cell is the main module of the processes that it starts."""
    global _import_had_effect
    _import_had_effect = None


def _guarded_code() -> str:
    """The source of a run's `code` or cell, if it is written to be imported by its processes as a script is."""
    if hasattr(sys.modules["__main__"], "__file__"):
        return ""
    source = startup.main_source
    if not re.search(r"""^if __name__ *== *['"]__main__['"]""", source, re.MULTILINE):
        if shutdown.end_cell:
            refuse("a function that is neither in a module nor in this cell above `if __name__ == '__main__':`")
        refuse('processes that need functions from code with no `if __name__ == "__main__":`')
    return source


def _run(job: object, environment: dict[str, str]) -> Timeline:
    opened = [tempfile.TemporaryFile(buffering=0, dir="/tmp") for _ in range(3)]  # noqa: SIM115
    with opened[0] as events, opened[1] as stdout, opened[2] as stderr:
        pickle.dump(job, events)
        events.seek(0)
        code = children.run(_COMMAND, [file.fileno() for file in opened], None, environment, None)
        for file in opened:
            file.seek(0)
        timeline: Timeline = deque()
        with open(events.fileno(), "rb", closefd=False) as reader:
            printed = complained = 0
            while reader.peek(1):
                kind, details, out, err, had_effect = pickle.load(reader)
                output = stdout.read(out - printed), stderr.read(err - complained)
                printed, complained = out, err
                timeline.append(Event(kind, details, *output, had_effect))
        if not timeline or timeline[-1].kind not in ("blocked", "unfinished"):
            timeline.append(Event("exit", code, stdout.read(), stderr.read(), False))
        return timeline


def take_until(timeline: Timeline, kind: str) -> Timeline:
    """Remove the events up to and with the first of a kind, or all of them."""
    taken: Timeline = deque()
    while timeline and not (taken and taken[-1].kind == kind):
        taken.append(timeline.popleft())
    return taken


def has_effect(timeline: Timeline) -> bool:
    return any(event.had_effect for event in timeline)


def reads_shared(timeline: Timeline) -> bool:
    return any(event.kind == "call" and event.details[1] not in sharing.BLIND for event in timeline)


def play(timeline: Timeline, is_killed: Callable[[], object] = lambda: False) -> Event | None:
    """Return the last event, or None if the process was killed first. What is left of `timeline` did not happen."""
    event = None
    while timeline and not is_killed():
        event = timeline.popleft()
        for fd, output in ((1, event.stdout), (2, event.stderr)):
            if output:
                os.write(fd, output)
        if event.kind == "sleep":
            threads.activate().sleep(event.details)
        elif event.kind == "call":
            key, name, args, expected = event.details
            result = sharing.exported[key].perform(name, args)
            if result != expected and not is_killed() and not _is_equal(result, expected):
                refuse("processes that depend on each other's progress")
        elif event.kind in ("blocked", "unfinished"):
            if event.details:
                key, name, args = event.details
                sharing.exported[key].perform(name, args)
            if not is_killed():
                refuse("processes that depend on each other's progress")
    return None if is_killed() else event


def _is_equal(first: bytes, second: bytes) -> bool:
    """Equal values do not always pickle alike."""
    return repr(pickle.loads(first)) == repr(pickle.loads(second)) and len(first) == len(second)


def kill(timeline: Timeline) -> None:
    """Give up what is left to play. The child has already done it, so it must have left no trace."""
    if has_effect(timeline):
        refuse("a process that is stopped before it writes a file")
    timeline.clear()
