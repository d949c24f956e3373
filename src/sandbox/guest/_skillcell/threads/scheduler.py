"""Decides which thread runs next, and moves the virtual clock on when none can.

A thread runs until it waits. Those that are ready go before any timer, and timers fire in the order of their deadlines.
A thread that is *held* could run but for the stack (see `fibers.py`). Time must not pass it by, so the daemon thread
that is in its way is dropped, or else the run is refused.
"""

import _thread
import gc
import itertools
import sys
from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from time import monotonic
from typing import Any, NoReturn

from .. import threads
from . import calls, fibers, interpreter, signals
from .interpreter import CALLS_LEFT, words

# How late a thread may run, in seconds, as it could on any busy machine.
SLACK = 0.01
# How often a pool's task may sleep while it keeps the main thread back, before it is taken to be waiting for that.
_MAX_NAPS = 1000
# The calls that the scheduler may make past the recursion limit, since it cannot be stopped halfway.
_HEADROOM = 40
_acquire_natively = _thread.LockType.acquire

type Timer = tuple[float, int, Thread]


class Thread:
    def __init__(self, fiber: fibers.Fiber, ident: int, daemon: bool) -> None:
        self.fiber, self.ident, self.daemon = fiber, ident, daemon
        fiber.thread = self
        self.job: Any = None
        self.timer: Timer | None = None
        # Why its last wait ended: "success", "timeout" or "signal".
        self.woken_by = ""
        # Whether it is a pool's worker. Other threads may be kept late for a task that sleeps while it is pinned.
        self.pooled = False
        self.naps = 0
        self.awaits_answer = False
        self.dropped = False


class _Dropped(BaseException):
    """Takes a dropped thread's calls off the stack."""


main = current = Thread(fibers.running, threads.MAIN_IDENT, False)
# All but the main thread.
alive: dict[Thread, None] = {}
ready: deque[Thread] = deque()
# What each thread waits for. The scheduler makes the attempts, oldest first, and one may take a lock for its thread.
waiting: dict[Thread, Callable[[], object]] = {}
# Since when each has been held.
held: dict[Thread, float] = {}
# Threads that put off some work while others can go on or sleep, and must do it before a timeout or a deadlock.
postponing: dict[Thread, float | None] = {}
switches = 0
# Whether the running thread should give way at its next lock. That leaves it unpinned, as an interruption would not.
turn_is_over = False
# Whether the state above is being changed. No signal handler or finaliser may run then.
busy = False

_timers: list[Timer] = []
_numbers = itertools.count(1)
_spare_fibers: list[fibers.Fiber] = []
_collecting = False
_script_has_ended = _main_kept_back = False


def start(function: Callable[[], object], handle: threads.Handle, daemon: bool) -> None:
    """The new thread runs first, as it nearly always does natively."""
    _enter()
    fiber = _spare_fibers.pop() if _spare_fibers else fibers.Fiber(_serve)
    thread = Thread(fiber, threads.MAIN_IDENT + next(_numbers), daemon)
    thread.job, handle.ident = (function, handle), thread.ident
    alive[thread] = None
    ready.extendleft((current, thread))
    _run_others()


def _serve() -> NoReturn:
    """The body of every fiber but the main one. When its thread has ended, it is kept for another."""
    words[CALLS_LEFT] += _HEADROOM
    _leave()
    while True:
        me = current
        function, handle = me.job
        me.job = None
        try:
            calls.call(function, (), {})
        except SystemExit, _Dropped:
            fibers.restore_handlers()
        except BaseException as error:
            calls.report_unraisable(error, function)
        del function
        if not me.dropped:
            interpreter.clear_thread()
            handle._set_done()
            del alive[me]
            _spare_fibers.append(me.fiber)
        _enter()
        _run_others()


def run_task(function: Callable[..., object], args: Any, kwargs: Any) -> object:
    """Run a task of a pool, on its worker."""
    current.pooled, current.naps = True, 0
    return calls.call(function, args, kwargs)


def wait(attempt: Callable[[], object] | None, timeout: float | None) -> bool:
    me = current
    deadline = None if timeout is None else monotonic() + timeout
    while True:
        _enter()
        if attempt:
            waiting[me] = attempt
        if deadline is not None:
            me.timer = (deadline, next(_numbers), me)
            heappush(_timers, me.timer)
        _run_others()
        reason = me.woken_by
        if me is main:
            signals.run_handlers()
        if reason != "signal":
            return reason == "success" or bool(attempt and attempt())


def sleep(seconds: float) -> None:
    if not isinstance(seconds, int | float):
        seconds = range(seconds).stop
    if not 0 <= seconds <= _thread.TIMEOUT_MAX:
        threads.pass_time(seconds)  # It raises the right error.
    if seconds:
        wait(None, seconds)
    else:
        give_way()


def wait_for_answer[T](block: Callable[[], T]) -> T:
    """A client reads inside C, and so may hold other threads up. That is no refusal: it only makes them late."""
    global turn_is_over
    me = current
    me.awaits_answer = True
    try:
        result = block()
    finally:
        me.awaits_answer = False
    turn_is_over = bool(held)
    return result


def give_way() -> bool:
    """Let the threads that can run now have a turn. Return whether there were any."""
    frees_another = turn_is_over and held
    _enter()
    _poll()
    if not ready and not frees_another:
        _leave()
        return False
    waiting[current] = lambda: True
    _run_others()
    if current is main:
        signals.run_handlers()
    return True


def run_urgent() -> None:
    """Interrupt the running thread for a timer that is due, or for the main thread's signal handlers."""
    _enter()
    timer = _next_timer()
    urgent = main if signals.pending and main not in held else timer and timer[0] <= monotonic() and timer[2]
    if not urgent:
        return _leave()
    if urgent not in ready:
        wake(urgent, "timeout" if timer and timer[2] is urgent and timer[0] <= monotonic() else "signal")
    ready.remove(urgent)
    ready.extendleft((current, urgent))
    _run_others(in_order=True)


def postpone(is_needed: Callable[[], object], timeout: float | None) -> None:
    """Wait only while other threads can go on or sleep. Without a timeout, give up after a minute of that."""
    me = current
    postponing[me] = timeout
    wait(is_needed, 60 if timeout is None else timeout)
    del postponing[me]


def cancel(thread: Thread) -> None:
    """Never run again a thread that is set aside and not pinned."""
    wake(thread, "")
    while thread in ready:
        ready.remove(thread)
    for table in (alive, held, postponing):
        table.pop(thread, None)


def run_pending() -> None:
    for _ in range(100_000):  # Threads that wake each other for ever go on later.
        if not give_way():
            return


def join_all() -> None:
    threads.wait(lambda: all(thread.daemon for thread in alive))


def wake(thread: Thread, reason: str) -> None:
    waiting.pop(thread, None)
    thread.timer, thread.woken_by = None, reason
    ready.append(thread)


def refuse() -> NoReturn:
    """The host refuses the run, and stops it, when it sees a wait that nothing can end."""
    signals.cancel_alarm()
    lock = _thread.allocate_lock()
    while True:
        _acquire_natively(lock)


def _enter() -> None:
    global busy, _collecting, turn_is_over
    if busy:
        refuse()
    busy, _collecting, turn_is_over = True, gc.isenabled(), False
    gc.disable()
    words[CALLS_LEFT] = words[CALLS_LEFT] + _HEADROOM & 0xFFFFFFFF


def _leave() -> None:
    global busy
    busy = False
    if _collecting:
        gc.enable()
    words[CALLS_LEFT] = words[CALLS_LEFT] - _HEADROOM & 0xFFFFFFFF


def _run_others(in_order: bool = False) -> None:
    """Set the running thread aside until it is picked. Call `_enter`, and note what it waits for, first."""
    global current, switches
    fibers.survey()
    current = ready.popleft() if in_order and not ready[0].dropped else _pick()
    threads.ident = current.ident
    switches += 1
    signals.keep_ticking()
    if current.fiber is fibers.running:
        fibers.stay()
    else:
        fibers.switch(current.fiber)
    _leave()
    if current.dropped:
        fibers.unwind(_Dropped(), _serve)


def _hold(namespace: int) -> None:
    global _script_has_ended
    _enter()
    if not current.dropped:
        held[current] = monotonic()
    if is_main := current is main:
        _script_has_ended = namespace == id(vars(sys.modules["__main__"]))
    _run_others()
    if is_main:
        _script_has_ended = False


def _pick() -> Thread:
    global _main_kept_back
    while True:
        top = fibers.top().thread
        if held:
            if _main_kept_back and not _keeps_main_back(top):
                _main_kept_back = False
                del held[main]
                return main
            if top.dropped or (top.daemon and _only_exit_is_held()):
                top.dropped = True
                return top
            if top in held:
                del held[top]
                return top
        if not ready:
            _poll()
        if not ready:
            if dropped := _idle(top):
                return dropped
            continue
        thread = ready[0]
        if thread is not top and thread.fiber in fibers.pinned and top in ready:
            # The one that can leave the stack goes first, and may do the work that the buried one was woken for.
            thread = top
        ready.remove(thread)
        if thread.dropped or (thread is main and _keeps_main_back(top)):
            held[thread] = monotonic()
            _main_kept_back |= thread is main
        else:
            return thread


def _keeps_main_back(top: Thread) -> bool:
    """Were the main thread to go on, it might bury this task and then wait for it, as `list(pool.map(...))` would."""
    return top.pooled and top.timer is not None and top.naps < _MAX_NAPS and main.woken_by != "timeout"


def _is_exiting() -> bool:
    """Whether the main thread is held at the end of the script."""
    return _script_has_ended and list(held) == [main]


def _only_exit_is_held() -> bool:
    return _is_exiting() and not any(not one.daemon and (one.timer or one in ready) for one in alive)


def _poll() -> None:
    """Wake the threads whose attempts succeed, and one whose timer is due."""
    for thread in [thread for thread, attempt in waiting.items() if attempt()]:
        wake(thread, "success")
    if signals.pending and (main in waiting or main.timer):
        wake(main, "signal")
    if (timer := _next_timer()) and timer[0] + (SLACK if ready else 0) <= monotonic():
        wake(timer[2], "timeout")


def _next_timer() -> Timer | None:
    while _timers and _timers[0][2].timer is not _timers[0]:
        heappop(_timers)
    return _timers[0] if _timers else None


def _idle(top: Thread) -> Thread | None:
    """No thread is ready. Let time pass until one is, or return a thread to drop."""
    timer = _next_timer()
    if postponing and (
        not timer or postponing.get(timer[2], 0) is None or (timer[2] in waiting and not timer[2].daemon)
    ):
        return wake(next(iter(postponing)), "timeout")
    if held and not (timer and timer[0] <= min(held.values()) + SLACK):
        if any(thread.dropped for thread in held):
            refuse()
        if (top.pooled or top.awaits_answer) and top.timer and timer:
            top.naps += 1
            # No wait may time out for want of a thread that is held.
            timer = top.timer if timer[2] in waiting and main in held else timer
        elif not (timer and _is_exiting()):
            if not top.daemon:
                refuse()
            top.dropped = True
            return top
    timeout = timer[0] - monotonic() if timer else None
    seconds = threads.wait_outside(timeout) if threads.wait_outside and (timeout is None or timeout > 0) else None
    if seconds is not None:
        signals.sleep_until(monotonic() + seconds)
    elif signals.sleep_until(timer[0] if timer else None):
        wake(timer[2] if timer else refuse(), "timeout")
    return None


fibers.hold = _hold
