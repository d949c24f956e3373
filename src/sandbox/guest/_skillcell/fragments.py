"""Both ends of the host's cache of what scripts compile as they run: patterns, and the methods of generated classes.

Another interpreter does the compiling, so a run does the same work whether or not the host had the result.
"""

import builtins
import marshal
import os
import struct
import sys
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import host

# In UTF-8 it must fit the 64 KiB that a request's fields may have.
_MAX_LENGTH = 16_000
# Later versions mark what is shared or interned, which depends on what the interpreter did before.
_PLAIN_MARSHAL = 2
_sre: Any = __import__("_sre")
_compile_pattern: Callable[[Any, int], Any]


def _known(kind: str | int, text: object) -> Any:
    """None if the text must be compiled here, to see an error or a warning."""
    if type(text) is not str or len(text) > _MAX_LENGTH:
        return None
    try:
        answer = host.send(f"fragment\0{kind}\0{text}".encode() + b"\xff")
    except OSError, UnicodeError:
        return None
    return marshal.loads(answer) if answer else None


def make(source: bytes, kind: str) -> bytes:
    """`kind` is a mode of `compile`, or a pattern's flags."""
    warnings.simplefilter("error")
    try:
        if kind in ("exec", "eval"):
            return marshal.dumps(compile(source.decode(), "<string>", kind, dont_inherit=True), _PLAIN_MARSHAL)
        _compile_pattern.__globals__["_sre"] = SimpleNamespace(**vars(_sre) | {"compile": lambda *parts: parts})
        _, flags, code, *groups = _compile_pattern(source.decode(), int(kind))
        return marshal.dumps((int(flags), struct.pack(f"{len(code)}I", *code), *groups), _PLAIN_MARSHAL)
    except Exception:
        return b""


def install() -> None:
    global _compile_pattern
    compiler: Any = sys.modules["re._compiler"]
    _compile_pattern = compiler.compile

    def compile_pattern(pattern: Any, flags: int = 0) -> Any:
        parts = None if flags & compiler.SRE_FLAG_DEBUG else _known(int(flags), pattern)
        if not parts:
            return _compile_pattern(pattern, flags)
        flags, code, count, numbers, names = parts
        return _sre.compile(pattern, flags, memoryview(code).cast("I").tolist(), count, numbers, names)

    # Warnings pass over frames of a file with these words in its name.
    name = os.path.join(os.path.dirname(__file__), "importlib_bootstrap")
    compile_pattern.__code__ = compile_pattern.__code__.replace(co_filename=name)
    compiler.compile = compile_pattern
    vars(sys.modules["dataclasses"])["exec"] = lambda text, *scopes: builtins.exec(
        _known("exec", text) or text, *scopes
    )
    vars(sys.modules["collections"])["eval"] = lambda text, scope: builtins.eval(_known("eval", text) or text, scope)
