"""The guest's end of the one door to the host. `sandbox/channel.ts` lists the requests."""

from collections.abc import Callable
from posix import read, write
from typing import NoReturn

_DOOR = -2

# The request's seed. It lives here so that a second import of `random` finds it too.
seed = 0
# Whether the run is granted a host or a function. Only then does anything answer `ask`.
granted = False


def request(*fields: str, tail: bytes = b"") -> bytes:
    """Send a request's name and fields, and return the answer. One that fails raises `OSError`."""
    head = "\0".join(fields)
    if head.count("\0") >= len(fields):
        head = "\0".join([field.replace("\0", "\\0") for field in fields])
    return send(head.encode("utf-8", "backslashreplace") + b"\xff" + tail)


def send(message: bytes) -> bytes:
    size = write(_DOOR, message)
    return read(_DOOR, size) if size else b""


def ask(kind: str, payload: bytes) -> bytes:
    """Put a question to the outside. The host keeps the answer in the run's journal."""
    return send(b"%b\xff%b" % (kind.encode(), payload))


def refuse(kind: str, target: object = "") -> None:
    """Record that the script wanted something that the sandbox does not have."""
    request("refuse", kind, str(target)[:200])


def refusal(kind: str, error: Callable[[], Exception]) -> Callable[..., NoReturn]:
    """Make a function that records an attempt and fails."""

    def refuse_call(*_args: object, **_kwargs: object) -> NoReturn:
        refuse(kind)
        raise error()

    return refuse_call
