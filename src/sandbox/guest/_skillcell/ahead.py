"""Runs imports ahead of any request, so that the host can keep the result as a checkpoint (see engine/maker.ts).

The host stops them at any system call that could differ between runs. This module does the same for what the host
cannot see, because it lies in the interpreter's memory: the arguments, the variables and the seed.
"""

import operator
import os
import random
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

from . import host, preloaded, watching, zone

# A hook that was set ahead would see the run begin, and the generator's state is not yet the run's.
_TRAPPED = [(sys, "settrace"), (sys, "setprofile"), (sys, "addaudithook"), (vars(sys)["monitoring"], "use_tool_id")]
_TRAPPED += [(random, "getstate")]
_call: Any = vars(operator)["call"]
_generator: Any = vars(random)["_inst"]

# The names of the variables that have been read or set.
variables: set[bytes] = set()
# Whether the module being imported is one whose readings are known to leave no trace (see packages/known.py).
excused = False
running = False


def private() -> None:
    """Tell the host that the import cannot be shared between runs. It never answers."""
    host.request("private")


def excuse(is_excused: bool) -> None:
    global excused
    if is_excused != excused:
        excused = is_excused
        # The next module that wants local time must ask the host again.
        zone.forget()
        host.request("excuse" if excused else "watch_again")


def _trap(function: Callable[..., object]) -> Callable[..., object]:
    """A module may keep the trap, as by `from sys import settrace`. In a run it is the function."""
    return lambda *args, **keywords: private() if running else function(*args, **keywords)


@contextmanager
def _without(module: Any, names: dict[str, object]) -> Generator[None]:
    """Take attributes out of a module, and trap their lookup. A stand-in could not notice a `match` statement."""
    namespace = vars(module)
    kept = {name: namespace.pop(name) for name in names if name in namespace}
    otherwise = namespace.get("__getattr__")

    def look_up(name: str) -> object:
        if name in names:
            return names[name] if excused and names[name] is not None else private()
        if otherwise:
            return otherwise(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    namespace["__getattr__"] = look_up
    yield
    if not namespace.keys().isdisjoint(names):
        private()
    namespace.update(kept, __getattr__=otherwise) if otherwise else namespace.update(kept)
    if not otherwise:
        del namespace["__getattr__"]


def steps(imports: Iterable[Callable[[], object]], check: Callable[[], None], end: Callable[[], None]) -> Any:
    """Return what the host calls for each import, and once more to finish. `check` follows each, and `end` the last."""
    global running
    running = True
    variables.clear()
    preloaded.postponed = preloaded.postponed or []
    _generator.seed(watching.UNLIKELY_SEED)
    unused, environ = _generator.getstate(), os.environ
    stack = ExitStack()
    # `from sys import *` asks for `__all__`.
    stack.enter_context(_without(sys, {"argv": [""], "orig_argv": [""], "__all__": None}))
    stack.enter_context(_without(host, {"seed": 0, "granted": None}))
    stack.enter_context(watching.noting_variables(variables))
    traps = [(owner, name, _trap(getattr(owner, name))) for owner, name in _TRAPPED]
    for trap in traps:
        stack.enter_context(watching.replaced(*trap))

    def after_import(_result: object) -> bytes:
        # The host must see any output now, to know that it cannot be kept.
        sys.stdout.flush()
        sys.stderr.flush()
        is_intact = all(getattr(owner, name, None) is trap for owner, name, trap in traps)
        if not is_intact or os.environ is not environ or _generator.getstate() != unused:
            private()
        check()
        return b""

    def finish() -> bytes:
        global running
        stack.close()
        running = False
        zone.forget()
        end()
        return b"\0".join([b"done", *variables])

    # It is made of C functions alone, so that no frame of ours is beneath the script's.
    return partial(next, chain(map(after_import, map(_call, imports)), map(_call, [finish])))
