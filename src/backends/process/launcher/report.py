"""Describes an uncaught exception for `sitecustomize.py`. A run that succeeds never reads this file."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Not at run time, when a file of the skill could stand in for it.
    from collections.abc import Callable


def chain(error: BaseException | None) -> list[BaseException]:
    links: list[BaseException] = []
    while error is not None and not any(error is link for link in links):
        links.append(error)
        error = error.__cause__ or error.__context__
    return links


def describe(error: BaseException, is_own: "Callable[[str], bool]") -> tuple[str, str, str, int]:
    """The place is the innermost frame in the skill's own code."""
    path, line = sys.argv[0], 0
    trace = error.__traceback__
    while trace:
        if is_own(trace.tb_frame.f_code.co_filename):
            path, line = trace.tb_frame.f_code.co_filename, trace.tb_lineno
        trace = trace.tb_next
    try:
        message = str(error)
    except Exception:
        message = ""
    if isinstance(error, SyntaxError) and error.filename and is_own(error.filename):
        path, line, message = error.filename, error.lineno or 0, error.msg
    kind = type(error)
    prefix = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    return prefix + kind.__qualname__, message, path, line


def is_relative_import_in_script(error: BaseException) -> bool:
    """Only that raises a bare ImportError with no name, from the import statement itself, outside any package."""
    trace = error.__traceback__
    if type(error) is not ImportError or error.name or not trace:
        return False
    while trace.tb_next:
        trace = trace.tb_next
    importing = trace.tb_frame.f_code.co_code[trace.tb_lasti] == __import__("opcode").opmap["IMPORT_NAME"]
    return importing and not trace.tb_frame.f_globals.get("__package__")


def is_needed(error: ModuleNotFoundError) -> bool:
    """A whole package, and not one that the stdlib tried and did without, such as tzdata."""
    catcher = error.__traceback__.tb_frame.f_globals.get("__name__", "") if error.__traceback__ else ""
    in_stdlib = catcher != "runpy" and catcher.partition(".")[0] in sys.stdlib_module_names
    return not in_stdlib and (error.name or "").partition(".")[0] not in sys.modules


def report(error: BaseException, root: str, is_own: "Callable[[str], bool]", note: "Callable[..., None]") -> None:
    note("exception", *describe(error, is_own))
    for link in chain(error):
        if isinstance(link, MemoryError):
            note("starved")
        elif isinstance(link, ModuleNotFoundError) and link.name and is_needed(link):
            in_skill = os.path.isdir(f"{root}/{link.name}") or os.path.isfile(f"{root}/{link.name}.py")
            note("wants_package" if in_skill else "fatal", link.name)
            if not in_skill and link.name not in sys.stdlib_module_names:
                note("missing", link.name)
        elif is_relative_import_in_script(link):
            note("wants_package")
