"""Tells the host why a script failed."""

import os
import sys
from collections.abc import Iterator
from opcode import opmap
from types import TracebackType

from . import host, imports

_OUR_FOLDER = os.path.dirname(__file__)


def chain(error: BaseException) -> Iterator[BaseException]:
    seen: set[int] = set()
    pending = [error]
    while pending:
        link = pending.pop()
        if id(link) not in seen:
            seen.add(id(link))
            yield link
            pending.extend(cause for cause in (link.__context__, link.__cause__) if cause is not None)
            if isinstance(link, BaseExceptionGroup):  # pyright: ignore[reportUndefinedVariable]
                pending.extend(link.exceptions)  # pyright: ignore[reportAttributeAccessIssue]


def hide_our_frames(error: BaseException) -> None:
    for link in chain(error):
        entry, link.__traceback__, last = link.__traceback__, None, None
        while entry is not None:
            if not entry.tb_frame.f_code.co_filename.startswith(_OUR_FOLDER):
                if last is None:
                    link.__traceback__ = entry
                else:
                    last.tb_next = entry
                last = entry
            entry = entry.tb_next
        if last is not None:
            last.tb_next = None


def explain(error: BaseException) -> None:
    links = list(chain(error))
    if any(isinstance(link, MemoryError) for link in links):
        host.request("starved")
    if not isinstance(error, SystemExit):
        _describe(error)
    absent = next((link.name for link in links if isinstance(link, ModuleNotFoundError) and _is_needed(link)), None)
    top = (absent or "").partition(".")[0]
    if top and imports.is_in_skill(top):
        if top == absent and top not in sys.modules:
            host.request("wants_package")
    elif top:
        imports.add_missing(top)
        host.request("fatal_module", top[:200])
    elif _is_relative_import_in_script(error):
        host.request("wants_package")
    elif isinstance(error, ImportError) and error.name and error.name.partition(".")[0] in imports.missing():
        host.request("fatal_module", error.name.partition(".")[0][:200])


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _describe(error: BaseException) -> None:
    kind = type(error)
    name = (
        kind.__qualname__ if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}.{kind.__qualname__}"
    )
    places = [(entry.tb_frame.f_code.co_filename, entry.tb_lineno) for entry in _entries(error)]
    try:
        text = str(error)
    except Exception:
        text = ""
    # Only the script's own files count, and not text that it gave to `exec` or `ast.parse`.
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
        text = str(error.msg)
    own = [
        place for place in places if imports.is_own_code(place[0]) and place[0].startswith(("/", "<code>", "<cell "))
    ]
    file, line = (own or places or [("", 0)])[-1]
    host.request("exception", name[:200], text[:4000], str(file)[:4000], str(line))


def _is_relative_import_in_script(error: BaseException) -> bool:
    if type(error) is not ImportError or error.name or not error.__traceback__:
        return False
    last = _entries(error)[-1]
    importing = last.tb_frame.f_code.co_code[last.tb_lasti] == opmap["IMPORT_NAME"]
    return importing and not last.tb_frame.f_globals.get("__package__")


def _is_needed(error: ModuleNotFoundError) -> bool:
    """The stdlib tries optional packages, such as tzdata, and does without."""
    entry = error.__traceback__
    caught_in_stdlib = entry and entry.tb_frame.f_code.co_filename.startswith(os.path.dirname(_OUR_FOLDER))
    return not caught_in_stdlib or error.name in sys.stdlib_module_names
