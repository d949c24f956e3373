"""Runs signal handlers on the main thread, and interrupts a thread that does not wait.

The host has one alarm. While the script has not set it, the scheduler borrows it as a tick.
"""

import os
from collections import deque
from time import monotonic
from types import FrameType
from typing import Any

from .. import host, threads
from ..compat import clock

# In seconds of virtual time: how often timers are looked at, and how long a thread runs before it is asked to give way,
# and before it is made to.
_TICK, _TURN, _LONGEST_TURN = 0.02, 0.05, 0.5
_signal: Any = __import__("_signal")
_set_handler, _get_handler = _signal.signal, _signal.getsignal
# The sandbox's own code is never interrupted.
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__))

# The signals whose handlers the main thread has yet to run.
pending: deque[int] = deque()
# The script's own handlers. The interpreter has `_receive` in their place.
_handlers: dict[int, Any] = {}
_tick_due = 0.0
# What the script's alarm was when the tick was set. If that has changed, the script has taken the alarm back.
_borrowed_from: float | None = None
# The scheduler's count of switches, and the time at which a tick first saw it.
_turn = (0, 0.0)


def install() -> None:
    for number in range(1, _signal.NSIG):
        if number == _signal.SIGALRM or callable(_get_handler(number)):
            _handlers[number] = _set_handler(number, _receive)
    _signal.signal, _signal.getsignal = signal, getsignal


def getsignal(number: int, /) -> object:
    return _handlers[number] if number in _handlers else _get_handler(number)


def signal(number: int, handler: Any, /) -> object:
    if threads.ident != threads.MAIN_IDENT:
        raise ValueError("signal only works in main thread of the main interpreter")
    previous = getsignal(number)
    _set_handler(number, handler)
    _handlers.pop(number, None)
    if number == _signal.SIGALRM or callable(handler):
        _handlers[number] = handler
        _set_handler(number, _receive)
    return previous


def run_handlers(frame: FrameType | None = None) -> None:
    while pending:
        number = pending.popleft()
        if callable(handler := getsignal(number)):
            handler(number, frame)
        elif handler == _signal.SIG_DFL:
            _set_handler(number, handler)
            _signal.raise_signal(number)


def _receive(number: int, frame: FrameType | None) -> None:
    global _tick_due, _borrowed_from, _turn
    scheduler = threads.active
    is_tick = number == _signal.SIGALRM and _borrowed_from == clock._alarm_due and monotonic() >= _tick_due
    if number == _signal.SIGALRM:
        _tick_due, _borrowed_from = 0.0, None
    if not is_tick:
        pending.append(number)
    keep_ticking()
    if not scheduler or scheduler.busy:
        return
    if _turn[0] != scheduler.switches:
        _turn = (scheduler.switches, monotonic())
    began = _turn[1]
    scheduler.turn_is_over = monotonic() - began > _TURN
    if not frame or frame.f_code.co_filename.startswith(_OUR_FOLDER):
        return
    if scheduler.current is scheduler.main:
        run_handlers(frame)
    # An interrupted thread is pinned, so a pool's task, which is likely to end by itself, is left to.
    if monotonic() - began > _LONGEST_TURN and not scheduler.current.pooled:
        scheduler.give_way()
    else:
        scheduler.run_urgent()
        _turn = (scheduler.switches, began)
        scheduler.turn_is_over = monotonic() - began > _TURN


def keep_ticking() -> None:
    global _tick_due, _borrowed_from
    if _borrowed_from == clock._alarm_due or not (pending or (threads.active and threads.active.alive)):
        return
    if monotonic() > clock._alarm_due:
        _tick_due, _borrowed_from = monotonic() + _TICK, clock._alarm_due
        host.request("alarm", str(int(_TICK * 1e9)))


def cancel_alarm() -> None:
    global _borrowed_from
    _borrowed_from = None
    host.request("alarm", "")


def sleep_until(deadline: float | None) -> bool:
    """Move the clock on, but not past the script's alarm. Return False if that rang."""
    if _borrowed_from == clock._alarm_due:
        cancel_alarm()
    now, alarm = monotonic(), clock._alarm_due
    if now < alarm and (deadline is None or alarm <= deadline):
        threads.pass_time(alarm - now + 1e-3)
        return False
    if deadline is not None and deadline > now:
        threads.pass_time(deadline - now)
    return True
