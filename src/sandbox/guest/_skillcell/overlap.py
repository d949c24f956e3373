"""Questions that an event loop's tasks wait for together. `policy/broker/overlap.ts` is the other end.

A question is only noted when it is asked. Once nothing else can run, all that were noted go to the host as one, and
the run stands still until any is answered or the next timer is due.
"""

import itertools
import math
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from . import host, outside, threads
from .compat import clock

# The host takes no more. Further ones wait here.
_MAX_UNDER_WAY = 1000
# In seconds: how often a loop that is never idle sends its questions and looks for answers.
_LOOK_EVERY = 0.05
# In seconds: how long a loop stands still for requests whose connections were closed before they could be sent.
_LINGER = 1.0
_LONGEST_SELECT = 60.0

_numbers = itertools.count(1)
_unsent: dict[int, Question] = {}
_sent: dict[int, Question] = {}
_cancelled: list[int] = []
_lingering: list[Question] = []
# The host's number for this process's questions, while it has any.
_group = 0
_looked = 0.0
_serial: bool | None = None


class Question:
    """The loop calls `on_answer` with the head and the body, unless the question is cancelled first."""

    def __init__(
        self,
        loop: Any,
        kind: str,
        head: dict[str, Any],
        body: Any,
        on_answer: Callable[[dict[str, Any], bytes], object],
    ) -> None:
        global _looked
        self.loop, self.kind, self.payload = loop, kind, b"%b\n%b" % (outside.encode(head), body)
        self._number = next(_numbers)
        self._on_answer: Callable[[dict[str, Any], bytes], object] | None = on_answer
        if "select" not in vars(loop._selector):
            loop._selector.select = partial(_select, loop._selector.select)
        if not (_unsent or _sent):
            _looked = monotonic()
        _unsent[self._number] = self

    def cancel(self) -> None:
        self._on_answer = None
        _unsent.pop(self._number, None)
        if _sent.pop(self._number, None):
            _cancelled.append(self._number)

    def cancel_once_sent(self) -> None:
        if self._number not in _unsent or not self.loop.is_running():
            return self.cancel()
        self._on_answer = None
        _lingering.append(self)
        self.loop.call_soon(_linger)

    def is_open(self) -> bool:
        return self._number in _unsent or self._number in _sent

    def answer(self, head: dict[str, Any], body: bytes) -> None:
        if not self.loop.is_closed():
            self.loop.call_soon_threadsafe(lambda: self._on_answer and self._on_answer(head, body))


def is_serial() -> bool:
    """Whether the run replays a journal of release 0.1.0, whose requests must be asked for one at a time."""
    global _serial
    if _serial is None:
        _serial = bool(outside.decode(host.ask("wait", b'{"group":0,"start":[],"cancel":[]}\n'))["serial"])
    return _serial


def _select(select: Callable[[float | None], Any], timeout: float | None = None) -> Any:
    """Stands in for the `select` of a loop that has asked something."""
    if (_unsent or _sent) and monotonic() - _looked >= _LOOK_EVERY:
        wait(0)
    if timeout == 0 or not (_unsent or _sent or _cancelled):
        return select(timeout)
    if threads.active:
        # The scheduler calls `wait` once no thread can run. It takes a thread that has no timer to be stuck for good.
        return threads.active.wait_for_answer(lambda: select(_earlier(timeout, _LONGEST_SELECT)))
    if events := select(0):
        return events
    if (seconds := wait(timeout)) is None:
        return select(timeout)
    threads.pass_time(seconds)
    return select(0)


def wait(timeout: float | None, patience: float | None = None) -> float | None:
    """Return the seconds until something happened, or None if nothing does in time. The caller moves the clock."""
    global _looked
    if not (_unsent or _sent or _cancelled):
        return None
    if not host.granted:
        # The state was made under another policy, and this run has no broker to ask.
        _lose(_unsent)
        return 0.0
    if alarm := clock.getitimer(0)[0]:
        timeout, patience = _earlier(timeout, alarm), _earlier(patience, alarm)
    # While another thread's request took its time, the host has waited already.
    ahead = outside.time_ahead()
    if timeout and timeout <= ahead and not _unsent:
        return None
    timeout = timeout and max(timeout - ahead, 0.0)
    head: dict[str, Any] = {}
    began = outside.add_pause(head)
    seconds = _exchange(head, timeout, _earlier(patience, _next_timeout()))
    passed = timeout or 0.0 if seconds is None else seconds
    outside.spend(began, ahead + passed)
    _looked = monotonic() + passed
    return seconds


def _exchange(head: dict[str, Any], timeout: float | None, patience: float | None) -> float | None:
    global _group
    numbers = list(itertools.islice(_unsent, _MAX_UNDER_WAY - len(_sent)))
    starting = {number: _unsent.pop(number) for number in numbers}
    _sent.update(starting)
    start = [(number, question.kind, len(question.payload)) for number, question in starting.items()]
    head.update(group=_group, start=start, cancel=_cancelled.copy())
    _cancelled.clear()
    for name, seconds in (("timeoutMs", timeout), ("patienceMs", patience)):
        if seconds is not None:
            head[name] = min(math.ceil(seconds * 1000), 2**30)
    message = host.ask("wait", b"".join([outside.encode(head), b"\n", *(one.payload for one in starting.values())]))
    for question in starting.values():
        question.payload = b""

    offset = message.index(b"\n") + 1
    outcome = outside.decode(message[:offset])
    _group = outcome["group"]
    for number, size in outcome["done"]:
        end = message.index(b"\n", offset)
        if question := _sent.pop(number, None):
            question.answer(outside.decode(message[offset:end]), message[end + 1 : offset + size])
        offset += size
    return None if outcome["timedOut"] else outcome["tookMs"] / 1000


def put_off() -> None:
    """Have the loop's next turn send nothing. A question that a cell sent without awaiting it would be lost."""
    global _looked
    _looked = monotonic()


def begin_cell() -> None:
    """A question ends with the cell that sent it. It may have had its effect, so it is not asked again."""
    global _group, _serial
    _group, _serial = 0, None
    _cancelled.clear()
    _lose(_sent)
    outside.forget_pause()


def _lose(questions: dict[int, Question]) -> None:
    for number in list(questions):
        questions.pop(number).answer({"error": "LOST"}, b"The cell that made this call ended before its answer came")


def _earlier(first: float | None, second: float | None) -> float | None:
    return second if first is None else first if second is None else min(first, second)


def _next_timeout() -> float | None:
    """The seconds until the first timer that is no `sleep`. Where answers take no time, only such a one ends a wait."""
    question = next(itertools.chain(_sent.values(), _unsent.values()), None)
    heap: list[Any] = question.loop._scheduled if question else []
    first, places = None, [0]
    for place in places:
        if place >= len(heap):
            continue
        timer = heap[place]
        if timer.cancelled() or getattr(timer._callback, "__name__", "") == "_set_result_unless_cancelled":
            places += (2 * place + 1, 2 * place + 2)
        else:
            first = _earlier(first, timer.when())
    return first and max(first - monotonic(), 0.0)


def _linger() -> None:
    deadline = monotonic() + _LINGER
    while any(question.is_open() for question in _lingering) and (left := deadline - monotonic()) > 0:
        seconds = wait(left, left)
        threads.pass_time(left if seconds is None else seconds)
    while _lingering:
        _lingering.pop().cancel()


def _send_unsent() -> None:
    if _unsent or _cancelled:
        wait(0)


threads.wait_outside = wait
outside.send_earlier = _send_unsent
