"""`socket.socket` and name look-ups."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any, NoReturn

from .. import host, outside
from . import errors
from .connection import Connection, running_loop

_socket: Any = __import__("_socket")

# These look a name up only to connect to it. They get the name back, as the host resolves it when it connects.
_CLIENTS = ("socket", "urllib3", "asyncio", "concurrent")
# The name behind each address that a script was told.
_names: dict[str, str] = {}


def _called_by(*packages: str) -> bool:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("_skillcell."):
        frame = frame.f_back
    return frame.f_globals.get("__name__", "").partition(".")[0] in packages


def _frames() -> Iterator[FrameType]:
    """Ours, then those of tasks that wait, since anyio connects in a task of its own."""
    frame = sys._getframe()
    while frame := frame.f_back:
        yield frame
    if running_loop():
        for task in sys.modules["asyncio"].all_tasks():
            step = task.get_coro()
            while waiting := getattr(step, "cr_frame", None):
                yield waiting
                step = step.cr_await


def _intended_scheme(port: int) -> str | None:
    """A client knows what it will speak before it connects. A refusal needs that to name the right grant."""
    for frame in _frames():
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package in ("ftplib", "imaplib", "poplib", "smtplib"):
            return "tcp"
        client = frame.f_locals.get("self") if package in ("http", "urllib3", "httpcore", "httpcore2") else None
        if usual := getattr(client, "default_port", None):
            return "http" if usual == 80 else "https"
        if (origin := getattr(client, "_origin", None)) and origin.port == port:
            return origin.scheme.decode()
    return None


def _text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name if name.isascii() else name.encode("idna").decode()


def _grant_for(name: str, port: int, scheme: str) -> str:
    """The item of `network` that would allow it. A run with no grant has no broker to say that."""
    authority = f"[{name}]" if ":" in name else name
    if port != (80 if scheme == "http" else 443):
        authority += f":{port}"
    return f"http://{authority}" if scheme == "http" else authority


def _resolve(name: str) -> list[str]:
    if not host.granted:
        raise _socket.gaierror(-2, errors.refuse(name).strerror)
    head, _, seconds = outside.ask_ahead("http", {"op": "resolve", "host": name})
    # An event loop makes its look-ups side by side, so they must not add up.
    outside.wait(0 if running_loop() else seconds)
    if error := errors.error_in(head):
        raise _socket.gaierror(-2, error.strerror) if "refused" in head else error
    _names.update(dict.fromkeys(head["addresses"], name))
    return head["addresses"]


def _is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdecimal()


class Socket:
    """Goes before `socket.socket` in a class's bases. The socket in C below them is never opened."""

    _connection: Connection | None = None
    _timeout: float | None = None
    _gone = False

    def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
        self._kind = (_socket.AF_INET if family == -1 else family, max(proto, 0))
        self._io_refs, self._closed = 0, False
        self._timeout = _socket.getdefaulttimeout()
        tcp = self._kind[0] in (_socket.AF_INET, _socket.AF_INET6) and type in (-1, _socket.SOCK_STREAM)
        # A client goes on to name its host, which the refusal can then report.
        if not tcp or fileno is not None or not (host.granted or _called_by(*_CLIENTS)):
            raise errors.refuse()

    def _connected(self) -> Connection:
        if not self._connection:
            number = errno.EBADF if self._gone else errno.ENOTCONN
            raise OSError(number, os.strerror(number))
        return self._connection

    def connect(self, address: tuple[Any, ...]) -> None:
        connection = self._connection_to(address)
        connection.open(self._timeout)
        self._connection = connection

    def _connect_in(self, loop: Any, address: tuple[Any, ...], future: Any) -> None:
        self._connection = self._connection_to(address)
        self._connection.open_in(loop, future)

    def _connection_to(self, address: tuple[Any, ...]) -> Connection:
        name, port = _text(address[0]) or "localhost", address[1]
        name, scheme = _names.get(name, name), _intended_scheme(port)
        if scheme == "tcp":
            raise errors.refuse(f"tcp://{name}:{port}")
        if not host.granted:
            raise errors.refuse(_grant_for(name, port, scheme or ("http" if port == 80 else "https")))
        return Connection(name, port, scheme)

    def connect_ex(self, address: tuple[Any, ...]) -> int:
        try:
            self.connect(address)
        except OSError as error:
            return error.errno or errno.EAGAIN
        return 0

    def send(self, data: Any, flags: int = 0) -> int:
        view = memoryview(data).cast("B")
        self._connected().send(view, self._timeout)
        return len(view)

    def sendall(self, data: Any, flags: int = 0) -> None:
        self.send(data)

    def sendmsg(self, buffers: Any, *_rest: object) -> int:
        return self.send(b"".join(buffers))

    def sendfile(self, file: Any, offset: int = 0, count: int | None = None) -> int:
        file.seek(offset)
        return self.send(file.read(count))

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        return self._connected().receive(memoryview(buffer).cast("B")[: nbytes or None], self._timeout)

    def recv(self, size: int, flags: int = 0) -> bytes:
        buffer = bytearray(size)
        return bytes(memoryview(buffer)[: self.recv_into(buffer)])

    def bind(self, address: tuple[Any, ...]) -> NoReturn:
        # urllib3 tries this as it is imported, to learn whether there is IPv6.
        if _called_by("urllib3"):
            raise OSError(errno.EADDRNOTAVAIL, os.strerror(errno.EADDRNOTAVAIL))
        raise errors.refuse("tcp://{}:{}".format(*address))

    def listen(self, *_args: object) -> NoReturn:
        raise errors.refuse()

    accept = sendto = recvfrom = dup = listen

    def settimeout(self, seconds: float | None) -> None:
        if seconds is not None and seconds < 0:
            raise ValueError("Timeout value out of range")
        self._timeout = None if seconds is None else float(seconds)

    def gettimeout(self) -> float | None:
        return self._timeout

    def setblocking(self, flag: bool) -> None:
        self._timeout = None if flag else 0.0

    def getblocking(self) -> bool:
        return self._timeout != 0

    def setsockopt(self, *_args: object) -> None:
        pass

    def getsockopt(self, *_args: object) -> int:
        return 0

    def getsockname(self) -> tuple[str, int]:
        return "0.0.0.0", 0

    def getpeername(self) -> tuple[str, int]:
        return self._connected().address

    def fileno(self) -> int:
        return self._connection.fileno() if self._connection else -1

    def shutdown(self, how: int) -> None:
        self._connected()

    def _real_close(self) -> None:
        connection, self._connection, self._gone = self._connection, None, True
        if connection:
            connection.close(self._timeout)

    def __del__(self) -> None:
        with suppress(OSError):
            self._real_close()


def patch(module: Any) -> None:
    def getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> list[Any]:
        name = _text(host or "localhost")
        number = {"http": 80, "https": 443}.get(port) or int(port or 0)
        addresses = [name] if _is_address(name) or _called_by(*_CLIENTS) else _resolve(name)
        found = [
            (module.AF_INET6, module.SOCK_STREAM, 6, "", (address, number, 0, 0))
            if ":" in address
            else (module.AF_INET, module.SOCK_STREAM, 6, "", (address, number))
            for address in addresses
        ]
        if not (wanted := [item for item in found if family in (0, item[0])]):
            raise module.gaierror(-5, "No address associated with hostname")
        return wanted

    def gethostbyname(name: str) -> str:
        return "127.0.0.1" if name == module.gethostname() else getaddrinfo(name, 0, module.AF_INET)[0][4][0]

    def gethostbyaddr(name: str) -> tuple[str, list[str], list[str]]:
        """`getfqdn` asks this of the machine's own name, which needs no network."""
        own = module.gethostname()
        return (own, [], ["127.0.0.1"]) if name in (own, "127.0.0.1") else _socket.gethostbyaddr(name)

    members = {
        "__module__": "socket",
        "family": property(lambda self: module.AddressFamily(self._kind[0])),
        "type": module.SOCK_STREAM,
        "proto": property(lambda self: self._kind[1]),
    }
    module.socket = type("socket", (Socket, module.socket), members)
    module.getaddrinfo, module.gethostbyname, module.gethostbyaddr = getaddrinfo, gethostbyname, gethostbyaddr

    # On this platform urllib3 would swap its connections for ones in JavaScript. It imports `socket` before that.
    stand_in = ModuleType("urllib3.contrib.emscripten")
    vars(stand_in)["inject_into_urllib3"] = lambda: None
    sys.modules[stand_in.__name__] = stand_in
