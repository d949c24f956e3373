"""Runs a notebook's cell, in an interpreter that earlier cells may have used and later ones will.

Whatever is done here is done for every cell, so none of it may take longer as the heap grows.
"""

import __future__

import ast
import builtins
import linecache
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import CO_COROUTINE
from traceback import clear_frames
from typing import Any

from .. import diagnosis, display, imports, preloaded, shutdown, startup, threads
from ..display.bundles import send
from ..watching import replaced
from . import databases, files, loop, streams, surroundings, syntax

_FUTURES = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
# The last expression is assigned to this variable, which no code can name.
_VALUE = "<value>"
_DROPPED = (
    "A daemon thread was waiting inside a built-in function, such as iter(queue.get, None) or map, and cannot go on in "
    "later cells. Start it again with a plain loop, such as `while True: item = queue.get()`."
)

# How many cells have had any code.
count = 0
# What a magic such as `%%time` does once the cell's code has run.
after_code: list[Callable[[], object]] = []
namespace = vars(sys.modules["__main__"])
_flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_last_values: dict[str, object] = {}
_dropped_threads: set[int] = set()


def start(source: str, may_move: bool, request: surroundings.Request) -> Callable[[], object]:
    """Return what runs the cell. The host calls it, so that no frame of ours is beneath the cell's."""
    global count
    is_first = not shutdown.end_cell
    if is_first:
        _begin_notebook()
    else:
        streams.renew()
    surroundings.enter(request, count, is_first)
    cell = syntax.read(source, namespace)
    startup.ask_for_modules(cell.opening, may_move)
    count += bool(source.strip())
    # A warning that an earlier cell gave on the same line would keep this cell's from being shown.
    namespace.pop("__warningregistry__", None)
    if not is_first:
        _take_steps(surroundings.resume_alarm, threads.run_pending, loop.run_pending)
    code = _compile(cell, f"<cell {count}>")
    return partial(loop.run, code, namespace) if code.co_flags & CO_COROUTINE else partial(exec, code, namespace)


def _begin_notebook() -> None:
    shutdown.end_cell = _end
    sys.path.insert(0, "")
    sys.argv[:] = [""]
    builtins.__dict__["display"] = display.display
    namespace["get_ipython"] = get_ipython
    streams.protect()
    files.watch()
    preloaded.when_imported("_sqlite3", databases.watch)
    preloaded.when_imported("asyncio", loop.adapt)
    preloaded.when_imported("pandas", _show_all_columns)


def get_ipython() -> object:
    """Return what a notebook that was exported as a script calls in place of its magics."""
    from .magics import shell

    return shell


def _show_all_columns(pandas: Any) -> None:
    """Outside Jupyter, pandas leaves out the columns that a terminal has no room for."""
    if hasattr(pandas, "set_option"):
        options = pandas._config.config._registered_options
        options["display.max_columns"] = options["display.max_columns"]._replace(defval=20)
        pandas.reset_option("display.max_columns")


def _compile(cell: syntax.Cell, name: str) -> Any:
    global _flags
    linecache.cache[name] = (len(cell.python), None, [f"{line}\n" for line in cell.lines], name)
    startup.main_source = cell.python
    tree: Any = compile(cell.python, name, "exec", _flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    cell.place_magics(tree)
    if tree.body and type(last := tree.body[-1]) is ast.Expr and not cell.is_silenced(last):
        place = {key: getattr(last, key) for key in last._attributes}
        tree.body[-1] = ast.Assign([ast.Name(_VALUE, ast.Store(), **place)], last.value, **place)
    code = compile(tree, name, "exec", _flags, dont_inherit=True)
    _flags |= code.co_flags & _FUTURES
    return code


def _end(error: BaseException | None) -> int:
    """Return the exit code. A cell never exits, so what an exit would have written out is written now."""
    while after_code:
        _take_steps(after_code.pop())
    fields: dict[str, str | bytes] = {}
    if (value := take_value()) is not None:
        try:
            _remember(value)
            fields["cell/value"] = display.show_last_value(value)
        except BaseException as failure:
            error = failure
    code = 0 if error is None else _report(error)
    _take_steps(surroundings.pause_alarm, threads.run_pending, loop.run_pending, display.show_pending_figures)
    _take_steps(_reveal_packages, streams.reopen, files.flush)
    _take_steps(partial(databases.note_withheld, fields), _report_dropped_threads)
    shutdown.flush_streams()
    imports.report()
    if fields:
        send(fields)
    return code


def take_value() -> object:
    return namespace.pop(_VALUE, None)


def _remember(value: object) -> None:
    """As `_`, `__` and `___`, unless something else has taken those, as `gettext.install` does."""
    known = builtins.__dict__
    if known.get("_") is None or known["_"] is _last_values.get("_"):
        _last_values.update(_=value, __=_last_values.get("_", ""), ___=_last_values.get("__", ""))
        known.update(_last_values)


def _report(error: BaseException) -> int:
    """As in Jupyter, the traceback is seen even where the code has replaced `sys.stderr`."""
    streams.mend()
    with replaced(sys, "stderr", streams.stderr):
        code = shutdown.report(error)
    # `sys.last_exc` can still be printed, but does not keep a failed call's tables in memory, or its database locked.
    for link in diagnosis.chain(error):
        clear_frames(link.__traceback__)
    return code


def _take_steps(*steps: Callable[[], object]) -> None:
    """These may run the notebook's own code. What goes wrong is shown, but is not the cell's failure."""
    for step in steps:
        try:
            step()
        except BaseException as error:
            diagnosis.hide_our_frames(error)
            streams.mend()
            with replaced(sys, "stderr", streams.stderr):
                sys.__excepthook__(type(error), error, error.__traceback__)


def _report_dropped_threads() -> None:
    """A state has no room for calls in C, so the scheduler drops a daemon thread that is inside one, as at an exit."""
    for thread in threads.active.alive if threads.active else ():
        if thread.dropped and thread.ident not in _dropped_threads:
            _dropped_threads.add(thread.ident)
            print(_DROPPED, file=streams.stderr)


def _reveal_packages() -> None:
    """The first cell failed before it came to them. A later one could not start again without them."""
    for name in list(preloaded.packages):
        import_module(name)
