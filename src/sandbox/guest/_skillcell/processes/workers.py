"""The processes of a pool. All the tasks that are waiting go to one child, since each child takes time to start."""

import pickle
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from . import playback, sharing


class WorkerDied(Exception):
    pass


class Task:
    def __init__(self, function: Any, args: Any, kwargs: Any, commit: Callable[[], object] = lambda: None) -> None:
        self.call: tuple[Any, ...] = function, args, kwargs
        # Called if the task has had an effect before its turn, after which it can no longer be cancelled.
        self.commit = commit
        self.timeline: playback.Timeline | None = None
        self.sleeps = False
        self.error: Exception | None = None


class _Worker:
    def __init__(self, child: playback.Child) -> None:
        self.child = child
        self.tasks_done = 0
        self.has_started = False
        self.generators: bytes | None = None


class Workers:
    def __init__(self, make: Callable[[], Any], size: int, most_tasks: int | None) -> None:
        """`make` gives a `Process` whose arguments are the initializer and its arguments."""
        self._make, self._size, self._most_tasks = make, size, most_tasks
        self._worker: _Worker | None = _Worker(playback.Child(make()))
        self._unused = size - 1
        self._start_up_shows = False
        self._recording = threading.Lock()
        # Tasks that have not been recorded, and those that have but are not played to their end.
        self.waiting: dict[Task, None] = {}
        self._recorded: set[Task] = set()
        self._killed = False

    def run(self, task: Task) -> tuple[str, Any, str]:
        """Return "returned", "raised", "unpicklable" or "killed", with a value and the text of a traceback."""
        with self._recording:
            while task in self.waiting:
                self._record_batch()
        if task.error:
            return "raised", task.error, ""
        timeline = task.timeline or deque()
        if reads := playback.reads_shared(timeline):
            playback.turn.acquire()
        last = playback.play(timeline, lambda: self._killed)
        if reads:
            playback.turn.release()
        self._recorded.discard(task)
        if self._killed:
            return "killed", None, ""
        if not last or last.kind != "result":
            raise WorkerDied
        kind, value, traceback = last.details
        return kind, pickle.loads(value), traceback

    def _next_worker(self) -> _Worker:
        if not self._worker:
            if not self._unused:
                playback.refuse("a pool whose workers keep state from task to task")
            self._unused -= 1
            self._worker = _Worker(playback.Child(self._make()))
        return self._worker

    def _record_batch(self) -> None:
        worker = self._next_worker()
        batch: dict[Task, bytes] = {}
        for task in [*self.waiting][: self._most_tasks and self._most_tasks - worker.tasks_done]:
            del self.waiting[task]
            try:
                batch[task] = sharing.dumps(task.call)
            except Exception as error:
                task.error = error
        if not batch:
            return
        timeline, can_restart = self._start(worker, [*batch.values()])
        is_stuck = bool(timeline) and timeline[-1].kind in ("blocked", "unfinished")
        for task in batch:
            if is_stuck and not timeline:
                # An earlier task never ended, so this one is for another worker.
                self.waiting[task] = None
                continue
            task.call = ()
            task.timeline = playback.take_until(timeline, "result")
            task.sleeps = any(event.kind == "sleep" for event in task.timeline)
        has_changed, worker.generators = (
            timeline[0].details if timeline and timeline[0].kind == "state" else (True, None)
        )
        self._recorded.update(batch)
        for task in batch:
            if playback.has_effect(task.timeline or deque()):
                task.commit()
        playback.play(timeline)
        worker.tasks_done += len(batch)
        if worker.tasks_done == self._most_tasks:
            self._worker, self._unused = None, self._unused + 1
        elif has_changed or not can_restart:
            self._worker = None

    def _start(self, worker: _Worker, tasks: list[bytes]) -> tuple[playback.Timeline, bool]:
        """Return what follows the worker's start-up, and whether that start-up could be repeated unseen."""
        timeline = worker.child.record((self._size, worker.generators, tasks))
        start_up = playback.take_until(timeline, "ready")
        can_restart = not any(event.had_effect or event.kind == "call" for event in start_up)
        self._start_up_shows |= not can_restart or any(event.stdout or event.stderr for event in start_up)
        if not worker.has_started or not timeline:
            playback.play(start_up)
        worker.has_started = True
        return timeline, can_restart

    def start_the_rest(self) -> None:
        """A `Pool` starts all of its workers, even those that get no task. That matters if their start-up shows."""
        with self._recording:
            if self._worker and not self._worker.has_started:
                playback.play(self._start(self._worker, [])[0])
            while self._start_up_shows and self._unused:
                self._worker = None
                playback.play(self._start(self._next_worker(), [])[0])

    def kill(self) -> None:
        self._killed = True
        self.waiting.clear()
        for task in self._recorded:
            # A task that never sleeps could have ended by now.
            if task.sleeps and task.timeline:
                playback.kill(task.timeline)
