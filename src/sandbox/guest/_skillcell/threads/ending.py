"""What becomes of the daemon threads when the script exits."""

import gc
from io import IOBase
from types import FunctionType, ModuleType

from .. import threads
from . import fibers, scheduler

# The interpreter clears the variables of modules, whoever holds them. Files are still written out.
_NOT_THEIRS = (ModuleType, FunctionType, type, IOBase)


def abandon_threads() -> None:
    held = [item for thread in scheduler.alive for item in fibers.objects_of(thread.fiber)]
    for thread in [*scheduler.alive]:
        scheduler.cancel(thread)
    while held:
        item = held.pop()
        if id(item) not in threads.abandoned and not issubclass(type(item), _NOT_THEIRS):
            threads.abandoned.add(id(item))
            # A generator holds its module's variables.
            held += [part for part in gc.get_referents(item) if type(part) is not dict or "__name__" not in part]
