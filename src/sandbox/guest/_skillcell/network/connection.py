"""One connection, as a client sees it. A request goes to the host when the client first waits for its answer."""

import errno
import io
import os
import sys
from typing import Any

from .. import outside
from . import errors, messages

# Where TLS is done in memory, as in asyncio, this stands for the handshake. The answer is a line with any error's code.
HELLO = b"\x16\x03start-tls"


class Connection:
    def __init__(self, host: str, port: int, scheme: str | None, timeout: float | None) -> None:
        self.address = host, port
        self._scheme = "http"
        self._requests = messages.RequestReader()
        self._answer = io.BytesIO()
        self._unread = 0
        # What follows the answer: an error, or True for the end of the connection.
        self._then: OSError | bool = False
        self._pipe: tuple[int, int] | None = None
        self._signalled = False
        # Whether the answer is held back from an event loop until its time has passed.
        self._stalled = False
        head, _, seconds = self._ask({"op": "connect"} | ({"scheme": scheme} if scheme else {}), timeout)
        # An event loop's other tasks would go on meanwhile, so there the time is added to the first answer's.
        self._owed = seconds if timeout == 0 and running_loop() and "error" not in head else 0.0
        outside.wait(seconds - self._owed)
        # A browser finds out only by sending, and clients expect a connection to fail no later than that.
        self._blind = head.get("blind", False)
        self._tls_error: str = head.get("error", "")
        if (error := errors.error_in(head)) and not errors.is_tls(self._tls_error):
            raise error

    def _ask(self, question: dict[str, Any], timeout: float | None, body: Any = b"") -> tuple[Any, bytes, float]:
        question["host"], question["port"] = self.address
        if timeout:
            question["timeoutMs"] = outside.milliseconds(timeout)
        return outside.ask_ahead("http", question, body)

    def refuse(self) -> OSError:
        return errors.refuse("tcp://{}:{}".format(*self.address))

    def start_tls(self) -> None:
        if self._tls_error:
            raise errors.tls_error(self._tls_error)
        self._scheme = "https"

    def send(self, data: Any, timeout: float | None) -> None:
        if data == HELLO:
            self._scheme, line = "https", f"{self._tls_error}\n".encode()
            self._answer, self._unread = io.BytesIO(line), len(line)
        else:
            try:
                self._requests.feed(data)
            except messages.NotHttpError:
                raise self.refuse() from None
        if self._blind and timeout != 0 and self._requests.complete and not self._unread:
            self._exchange(timeout)
            if isinstance(self._then, ConnectionError):
                raise self._then
        self._signal()

    def receive(self, buffer: memoryview, timeout: float | None) -> int:
        if not self._unread and not self._then and self._requests.complete:
            self._exchange(timeout)
        try:
            if self._stalled and timeout == 0:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            if self._unread:
                count = self._answer.readinto(buffer)
                self._unread -= count
                return count
            if self._then is True:
                return 0
            if self._then:
                raise self._then
            if timeout == 0:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            # The client waits for a server that speaks first.
            raise self.refuse()
        finally:
            self._signal()

    def _exchange(self, timeout: float | None) -> None:
        method, path, headers, body = self._requests.complete.pop(0)
        question = {"op": "request", "scheme": self._scheme, "method": method, "path": path, "headers": headers}
        loop = running_loop() if timeout == 0 else None
        timeout = _patience(loop) if loop else timeout
        head, body, seconds = self._ask(question, timeout, body)
        seconds, self._owed = seconds + self._owed, 0.0
        if not loop:
            outside.wait(seconds)
        elif seconds:
            self._stalled = True
            # After a timeout, the client's own timer is to fire first.
            loop.call_later(seconds + (0.001 if head.get("error") == "TIMEOUT" else 0), self._resume)
        message, open_ended = messages.response(method, head, body) if "status" in head else (b"", False)
        self._answer, self._unread = io.BytesIO(message), len(message)
        self._then = head.get("error") in errors.CLOSED or errors.error_in(head) or open_ended

    def _resume(self) -> None:
        self._stalled = False
        self._signal()

    def fileno(self) -> int:
        """A pipe that is readable when the connection is, for `select` and event loops."""
        if not self._pipe:
            self._pipe = os.pipe()
            self._signal()
        return self._pipe[0]

    def _signal(self) -> None:
        readable = not self._stalled and bool(self._unread or self._requests.complete or self._then)
        if self._pipe and readable != self._signalled:
            self._signalled = readable
            if readable:
                os.write(self._pipe[1], b".")
            else:
                os.read(self._pipe[0], 1)

    def close(self, timeout: float | None) -> None:
        for fd in self._pipe or ():
            os.close(fd)
        self._pipe = None
        # A client need not wait for an answer, and its request still counts as sent.
        while self._requests.complete:
            self._exchange(timeout)


def running_loop() -> Any:
    asyncio: Any = sys.modules.get("_asyncio")
    return asyncio and asyncio._get_running_loop()


def _patience(loop: Any) -> float | None:
    """The loop stands still while the host is asked, so the host must keep the timeout that httpx set with anyio."""
    timers = (timer for timer in loop._scheduled if not timer.cancelled())
    ends = [timer.when() for timer in timers if getattr(timer._callback, "__qualname__", "") == "CancelScope._timeout"]
    return max(max(ends) - loop.time(), 0.001) if ends else None
