"""One connection, as a client sees it. A request goes to the host when the client first waits for its answer."""

import errno
import io
import os
import sys
from functools import partial
from typing import Any

from .. import outside, overlap
from . import errors, messages

# Where TLS is done in memory, as in asyncio, this stands for the handshake. The answer is a line with any error's code.
HELLO = b"\x16\x03start-tls"


class Connection:
    def __init__(self, host: str, port: int, scheme: str | None) -> None:
        self.address = host, port
        self._greeting = {"op": "connect"} | ({"scheme": scheme} if scheme else {})
        self._scheme = "http"
        self._requests = messages.RequestReader()
        self._answer = io.BytesIO()
        self._unread = 0
        # What follows the answer: an error, or True for the end of the connection.
        self._then: OSError | bool = False
        self._pipe: tuple[int, int] | None = None
        self._signalled = False
        # What an event loop waits for.
        self._connecting: overlap.Question | None = None
        self._awaited: overlap.Question | None = None
        # A browser finds out only by sending, and clients expect a connection to fail no later than that.
        self._blind = False
        self._tls_error = ""

    def open(self, timeout: float | None) -> None:
        head, _ = outside.ask("http", self._addressed(self._greeting, timeout))
        if error := self._take_connection(head):
            raise error

    def open_in(self, loop: Any, future: Any) -> None:
        def opened(head: dict[str, Any], _body: bytes) -> None:
            self._connecting = None
            if future.done():
                return
            if error := self._take_connection(head):
                future.set_exception(error)
            else:
                future.set_result(None)

        if overlap.is_serial():
            opened(*outside.ask("http", self._addressed(self._greeting)))
        else:
            self._connecting = overlap.Question(loop, "http", self._addressed(self._greeting), b"", opened)

    def _take_connection(self, head: dict[str, Any]) -> OSError | None:
        """Return the error, unless that is for the TLS handshake to raise."""
        self._blind, self._tls_error = head.get("blind", False), head.get("error", "")
        return None if errors.is_tls(self._tls_error) else errors.error_in(head)

    def _addressed(self, question: dict[str, Any], timeout: float | None = None) -> dict[str, Any]:
        question["host"], question["port"] = self.address
        if timeout:
            question["timeoutMs"] = outside.milliseconds(timeout)
        return question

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
        if self._requests.complete and not (self._unread or self._then or self._awaited):
            self._exchange(timeout)
        try:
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
        self._addressed(question, timeout)
        loop = running_loop() if timeout == 0 else None
        if loop and not overlap.is_serial():
            self._awaited = overlap.Question(loop, "http", question, body, partial(self._take_awaited, method))
            return
        head, body = outside.ask("http", question, body)
        # In an event loop, it is the client's own timer that reports a timeout.
        if not (loop and head.get("error") == "TIMEOUT"):
            self._take_answer(method, head, body)

    def _take_answer(self, method: str, head: dict[str, Any], body: bytes) -> None:
        message, open_ended = messages.response(method, head, body) if "status" in head else (b"", False)
        self._answer, self._unread = io.BytesIO(message), len(message)
        self._then = head.get("error") in errors.CLOSED or errors.error_in(head) or open_ended

    def _take_awaited(self, method: str, head: dict[str, Any], body: bytes) -> None:
        self._awaited = None
        self._take_answer(method, head, body)
        self._signal()

    def fileno(self) -> int:
        """A pipe that is readable when the connection is, for `select` and event loops."""
        if not self._pipe:
            self._pipe = os.pipe()
            self._signal()
        return self._pipe[0]

    def _signal(self) -> None:
        readable = not self._awaited and bool(self._unread or self._requests.complete or self._then)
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
        if self._connecting:
            self._connecting.cancel()
        # A client need not wait for an answer, and its request still counts as sent.
        while self._awaited or self._requests.complete:
            if self._awaited:
                self._awaited.cancel_once_sent()
                self._awaited = None
            else:
                self._exchange(timeout)


def running_loop() -> Any:
    asyncio: Any = sys.modules.get("_asyncio")
    return asyncio and asyncio._get_running_loop()
