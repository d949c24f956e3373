"""The standard streams, which later cells need whatever this one does to them."""

import os
import sys
from contextlib import suppress
from typing import Any

_streams: dict[str, Any] = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
stderr = _streams["stderr"]
_stdin = _streams["stdin"]
_raw_stdin = _stdin.buffer.raw
_has_read_ahead = False


def protect() -> None:
    """`exit()` closes stdin, and a second `sys.stdout = TextIOWrapper(sys.stdout.buffer)` closes the first's buffer."""
    for stream in _streams.values():
        for layer in (stream, stream.buffer, stream.buffer.raw):
            layer.close = layer.flush
        stream.detach = lambda stream=stream: stream.flush() or stream.buffer
    _raw_stdin.readinto = _read_ahead


def _read_ahead(buffer: Any) -> int | None:
    global _has_read_ahead
    _has_read_ahead = True
    return type(_raw_stdin).readinto(_raw_stdin, buffer)


def renew() -> None:
    """Each cell has its own stdin, so what is buffered of an earlier one's is dropped."""
    global _has_read_ahead
    mend()
    if _has_read_ahead:
        _has_read_ahead = False
        _stdin.buffer.__init__(_raw_stdin)
        _stdin.__init__(_stdin.buffer, _stdin.encoding, _stdin.errors, "\n")


def mend() -> None:
    """A stream that the code has replaced stays replaced, for as long as that can be used."""
    current = sys.__dict__
    for name, stream in _streams.items():
        if (used := current.get(name)) is not stream and (used is None or _is_closed(used)):
            current[name] = stream


def _is_closed(stream: Any) -> bool:
    try:
        return getattr(stream, "closed", False) is True
    except ValueError:  # It is detached.
        return True


def reopen() -> None:
    """Code such as `open(0).read()` closes a descriptor, whose number the next file to be opened would get."""
    for fd, name in enumerate(_streams):
        try:
            os.get_inheritable(fd)
        except OSError:
            with suppress(OSError):
                os.set_inheritable(os.open(f"/dev/{name}", os.O_WRONLY if fd else os.O_RDONLY), True)
