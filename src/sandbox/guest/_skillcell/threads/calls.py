"""Calls a thread's work without going through C, which would pin the thread for all of its life (see `fibers.py`)."""

import errno
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from .. import diagnosis, host
from .interpreter import CONTEXT, CONTEXT_ENTERED, CONTEXT_VERSION, place_of, words


def call(function: Any, args: Any, kwargs: Any) -> Any:
    """`function(*args, **kwargs)`, which by itself stays out of C only for a plain function."""
    while (kind := type(function)) is not FunctionType:
        if kind is MethodType:
            function, args = function.__func__, (function.__self__, *args)
        elif kind is partial and not any(type(one).__name__ == "_PlaceholderType" for one in function.args):
            function, args, kwargs = function.func, (*function.args, *args), {**function.keywords, **kwargs}
        elif kind is BuiltinMethodType and type(function.__self__) is Context and function.__name__ == "run" and args:
            function, args = _run_in_context, (function.__self__, *args)
        elif type(method := _special_call(kind)) is FunctionType:
            function, args = method, (function, *args)
        else:
            break
    return function(*args, **kwargs)


def _special_call(kind: type) -> object:
    return next((vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base)), None)


def _run_in_context(context: Context, function: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    entered = place_of(context) + CONTEXT_ENTERED
    if words[entered]:
        raise RuntimeError(f"cannot enter context: {context!r} is already entered")
    outer = words[CONTEXT]
    words[entered], words[CONTEXT] = 1, id(context)
    words[CONTEXT_VERSION] += 1
    try:
        return call(function, args, kwargs)
    except BaseException as error:
        if isinstance(error, OSError) and error.errno == errno.EDEADLK:
            # A file object has read from a pipe that only another thread could fill.
            host.refuse("threads")
        diagnosis.hide_our_frames(error)
        raise
    finally:
        words[entered], words[CONTEXT] = 0, outer
        words[CONTEXT_VERSION] += 1


def prepare_thread(thread: Any) -> None:
    """Have a `threading.Thread` that is about to start use `call` for its context and its target."""
    if type(getattr(thread, "_context", None)) is not Context:
        return
    thread._context = SimpleNamespace(run=MethodType(_run_in_context, thread._context))
    name = {"Thread.run": "_target", "Timer.run": "function"}.get(getattr(thread.run, "__qualname__", ""), "")
    if (target := getattr(thread, name, None)) is not None and type(target) is not FunctionType:
        setattr(thread, name, lambda *args, **kwargs: call(target, args, kwargs))


def report_unraisable(error: BaseException, function: Any) -> None:
    """What becomes of an exception in a thread that `threading` did not start."""
    import traceback

    diagnosis.hide_our_frames(error)
    message = f"Exception ignored in thread started by {getattr(function, 'func', function)!r}"
    with suppress(Exception):
        if sys.unraisablehook is sys.__unraisablehook__:
            print(f"{message}:", file=sys.stderr)
            traceback.print_exception(error)
        else:
            raised = {"exc_type": type(error), "exc_value": error, "exc_traceback": error.__traceback__}
            report: Any = SimpleNamespace(**raised, err_msg=message, object=None)
            sys.unraisablehook(report)
