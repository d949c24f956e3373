"""What a `multiprocessing.Process` starts: a thread that records the child and plays it back."""

import _thread
import os
import pickle
import signal
import time
from collections import deque
from typing import Any

from .. import threads
from . import playback, sharing

# For each child that found too little to go on with, the count of changes to shared objects at the time.
_starved: dict[Popen, int] = {}


class Popen:
    def __init__(self, process: Any) -> None:
        self._child = playback.Child(process)
        self.pid = self._child.pid
        self.returncode: int | None = None
        self.sentinel, self._alive = os.pipe()
        self._timeline: playback.Timeline = deque()
        self._must_commit = self._has_turn = self._has_waited = False
        _thread.start_new_thread(self._run, ())

    def _run(self) -> None:
        self._thread = threads.active.current
        # The parent goes on first, and may fill the child's queue.
        threads.active.give_way()
        self._record()
        if self._has_waited:
            self._skip_first_wait()
        if not playback.reads_shared(self._timeline):
            self._release_turn()
        # Others need the turn while this one waits for good.
        last = self._timeline.pop()
        self._timeline.append(last._replace(kind="", details=None))
        playback.play(self._timeline)
        self._release_turn()
        playback.play(deque([last._replace(stdout=b"", stderr=b"")]))
        self._end(last.details)

    def _record(self) -> None:
        """Take the turn, and record the child. One that would have to wait is tried again when there is more for it."""
        while True:
            playback.turn.acquire()
            self._has_turn = True
            timeline = self._timeline = self._child.record()
            wait = next((event for event in timeline if event.kind in ("starved", "blocked", "unfinished")), None)
            if not wait or self._must_commit or playback.has_effect(timeline):
                return
            self._release_turn()
            timeout, began = wait.details if wait.kind == "starved" else None, time.monotonic()
            seen = _starved[self] = sharing.changes
            while sharing.changes == seen and not self._must_commit:
                threads.active.postpone(lambda: self._must_commit, timeout)
                if timeout and time.monotonic() >= began + timeout and sharing.changes == seen:
                    self._must_commit = self._has_waited = True
                self._must_commit |= all(count == sharing.changes for count in _starved.values())
            del _starved[self]

    def _skip_first_wait(self) -> None:
        """The call that follows a "starved" event has a timeout as its last argument, and that time has passed."""
        for at, event in enumerate(self._timeline):
            if event.kind == "starved":
                call = self._timeline[at + 1]
                key, name, args, result = call.details
                args = pickle.dumps((*pickle.loads(args)[:-1], 0))
                self._timeline[at + 1] = call._replace(details=(key, name, args, result))
                return

    def _release_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            playback.turn.release()

    def _has_ended(self) -> bool:
        return self.returncode is not None

    def _end(self, code: int) -> None:
        if not self._has_ended():
            self.returncode = code
            os.close(self._alive)
            for pipe in self._child.pipes:
                pipe.call("close", self.pid)

    def poll(self, _flag: int = 0) -> int | None:
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        threads.wait(self._has_ended, timeout)
        return self.returncode

    def _send(self, number: int) -> None:
        if self._has_ended():
            return
        if self in _starved:
            # It would have got this far by now.
            self._must_commit = True
            threads.run_pending()
        _starved.pop(self, None)
        playback.kill(self._timeline)
        threads.active.cancel(self._thread)
        self._release_turn()
        self._end(-number)

    def terminate(self) -> None:
        self._send(signal.SIGTERM)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def interrupt(self) -> None:
        playback.refuse("Process.interrupt")

    def close(self) -> None:
        os.close(self.sentinel)
