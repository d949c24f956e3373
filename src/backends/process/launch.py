"""Start a script or module as `python` would, with arguments and variables that are read from a file.

The file holds NUL-separated UTF-8 fields: the skill's folder, the script's path, the module's name or nothing, the
number of arguments, the arguments, then NAME=value pairs. Only modules that start-up has loaded are imported early.
"""

import os
import sys
import time


def read_fields(path: str) -> list[str]:
    with open(path, "rb") as file:
        return file.read().decode().split("\0")


def run_script(path: str, namespace: dict[str, object]) -> None:
    namespace["__file__"] = path
    with open(path, "rb") as file:
        source = file.read()
    exec(compile(source, path, "exec", dont_inherit=True), namespace)


def run_module(name: str) -> None:
    import runpy

    runpy._run_module_as_main(name)  # pyright: ignore[reportAttributeAccessIssue]


def main() -> None:
    root, script, module, count, *rest = read_fields(sys.argv[1])
    sys.argv = [script, *rest[: int(count)]]
    for pair in rest[int(count) :]:
        name, _, value = pair.partition("=")
        os.environ[name] = value
    if hasattr(time, "tzset"):
        time.tzset()
    sys.path[0] = root if module else os.path.dirname(script)
    fresh = sys.modules["__main__"] = type(sys)("__main__")
    vars(fresh)["__builtins__"] = sys.modules["builtins"]
    try:
        if module:
            run_module(module)
        else:
            run_script(script, vars(fresh))
    except Exception as error:
        # Report it as the interpreter would, without this file's frames.
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)


if __name__ == "__main__":
    main()
