"""Both ends of the host's code cache: compiling in a fresh interpreter, and loading the result in another."""

import marshal
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import host

# While a script is loaded ahead, it is shown the code of each module that is imported.
inspect_code: Callable[[CodeType], None] | None = None


def compile_source(source: bytes, path: str) -> bytes:
    """Return marshalled code, or nothing if the script must compile the file itself to see an error or a warning."""
    import warnings

    # An installer compiles a package, so its user sees no warning.
    warnings.simplefilter("ignore" if path.startswith("/packages/") else "error")
    try:
        code = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
    except Exception:
        return b""
    if path.startswith(("/lib/", "/packages/", "/venv/")):
        return code
    from . import leading

    # Any file of a skill may be run as a script.
    return code + leading.compile_imports(source, path)


def load(path: str) -> CodeType | None:
    try:
        code = host.request("bytecode", path)
    except OSError:
        return None
    return marshal.loads(code) if code else None


def install() -> None:
    """Make imports use the cache. No `.pyc` file is ever read in place of its source."""

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType:
        path = self.get_filename(fullname)
        code = load(path) if type(self) is SourceFileLoader else None
        if inspect_code and code:
            inspect_code(code)
        return code or self.source_to_code(self.get_data(path), path)

    # Python trims frames of this file name from the traceback of a failed import.
    get_code.__code__ = get_code.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    SourceFileLoader.get_code = get_code
    sys.dont_write_bytecode = True
