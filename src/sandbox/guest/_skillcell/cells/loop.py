"""The notebook's one event loop. It runs while a cell awaits, so any other cell is free to call `asyncio.run`."""

from contextvars import copy_context
from functools import wraps
from types import CodeType
from typing import Any

from .. import overlap, threads

# Tasks that wake each other for ever go on later.
_MAX_PENDING_TURNS = 1000

_asyncio: Any = None
_loop: Any = None


def _lasting() -> Any:
    global _loop
    if _loop is None or _loop.is_closed():
        _loop = _asyncio.new_event_loop()
    return _loop


def adapt(asyncio: Any) -> None:
    """As in Jupyter, a cell that awaits nothing can still get the loop, and start a task on it."""
    global _asyncio
    # Another module of this name is left alone.
    if not hasattr(asyncio, "events"):
        return
    _asyncio = asyncio
    policy = asyncio.events._BaseDefaultEventLoopPolicy
    get_loop, start_task = policy.get_event_loop, asyncio.create_task

    @wraps(get_loop)
    def get_event_loop(self: Any) -> Any:
        if threads.ident == threads.MAIN_IDENT and (self._local._loop is None or self._local._loop.is_closed()):
            self.set_event_loop(_lasting())
        return get_loop(self)

    @wraps(start_task)
    def create_task(coro: Any, **options: object) -> Any:
        if threads.ident == threads.MAIN_IDENT and not asyncio._get_running_loop():
            return _lasting().create_task(coro, **options)
        return start_task(coro, **options)

    policy.get_event_loop = get_event_loop
    asyncio.create_task = asyncio.tasks.create_task = create_task


def run(code: CodeType, namespace: dict[str, Any]) -> None:
    """Run a cell that awaits."""
    __import__("asyncio")
    failures: list[BaseException] = []

    async def cell() -> None:
        # To raise it through the loop would put the loop's frames in the traceback.
        try:
            await eval(code, namespace)
        except BaseException as error:
            failures.append(error)

    context = copy_context()
    task = _lasting().create_task(cell(), context=context)
    try:
        _loop.run_until_complete(task)
    finally:
        task.cancel()
        # A task has a context of its own, where numpy's print options and decimal's precision are kept.
        for variable, value in context.items():
            variable.set(value)
    if failures:
        raise failures.pop()


def run_pending() -> None:
    """Run the tasks that can go on without waiting."""
    for _ in range(_MAX_PENDING_TURNS):
        if _loop is None or _loop.is_closed() or _loop.is_running():
            return
        if not (_loop._ready or (_loop._scheduled and _loop._scheduled[0].when() <= _loop.time())):
            return
        overlap.put_off()
        _loop.stop()
        _loop.run_forever()
