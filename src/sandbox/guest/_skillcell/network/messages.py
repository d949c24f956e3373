"""Reads the HTTP/1.1 that a client writes, and writes what it expects to read."""

import re
from typing import Any, NamedTuple

_START = re.compile(rb"([\w-]+) (\S+) HTTP/1\.[01]\r?\n")
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_CHUNK = re.compile(rb"([0-9a-fA-F]+)[^\n]*\n")
_MAX_HEAD = 200_000


class NotHttpError(Exception):
    pass


class Request(NamedTuple):
    method: str
    path: str
    headers: list[tuple[str, str]]
    body: bytearray


def _value(headers: Any, wanted: str) -> str | None:
    return next((value for name, value in headers if name.lower() == wanted), None)


class RequestReader:
    def __init__(self) -> None:
        self.complete: list[Request] = []
        self._buffer = bytearray()
        self._request: Request | None = None
        # None for a body in chunks.
        self._length: int | None = 0

    def feed(self, data: Any) -> None:
        self._buffer += data
        while (request := self._request or self._read_head()) and self._read_body(request):
            self.complete.append(request)
            self._request = None

    def _read_head(self) -> Request | None:
        buffer = self._buffer
        start, end = _START.match(buffer), _END_OF_HEAD.search(buffer, 0, _MAX_HEAD)
        if not start and buffer and (b"\n" in buffer or not buffer[:1].isalpha()):
            raise NotHttpError
        if not start or not end:
            return None
        method, path = start[1].decode(), start[2].decode("latin-1")
        block = re.sub(r"\r?\n[ \t]+", " ", buffer[start.end() : end.start()].decode("latin-1"))
        fields = (line.partition(":") for line in block.split("\n") if line)
        headers = [(name, value.strip(" \t\r")) for name, _, value in fields]
        length = _value(headers, "content-length") or "0"
        if not path.startswith("/") or not length.isdecimal() or _value(headers, "upgrade") == "websocket":
            raise NotHttpError
        self._length = None if "chunked" in (_value(headers, "transfer-encoding") or "").lower() else int(length)
        del buffer[: end.end()]
        self._request = Request(method, path, headers, bytearray())
        return self._request

    def _read_body(self, request: Request) -> bool:
        buffer = self._buffer
        if self._length is not None:
            if len(buffer) < self._length:
                return False
            request.body.extend(memoryview(buffer)[: self._length])
            del buffer[: self._length]
            return True
        while chunk := _CHUNK.match(buffer):
            size, start = int(chunk[1], 16), chunk.end()
            if size == 0:
                end = _END_OF_HEAD.search(buffer)
                del buffer[: end.end() if end else 0]
                return bool(end)
            if len(buffer) < start + size + 2:
                break
            request.body.extend(buffer[start : start + size])
            del buffer[: start + size + 2]
        return False


def response(method: str, head: dict[str, Any], body: bytes) -> tuple[bytes, bool]:
    """The message, and whether only the end of the connection ends it. The host has taken the framing off `body`."""
    status, headers, whole = head["status"], head.get("headers", []), "error" not in head
    parts, open_ended = [body], False
    if method == "HEAD" or status in (204, 304):
        parts = []
    elif "chunked" in (_value(headers, "transfer-encoding") or "").lower():
        parts = [b"%x\r\n" % len(body), body, b"\r\n"] if body else []
        parts += [b"0\r\n\r\n"] if whole else []
    elif not _value(headers, "content-length"):
        open_ended = True
    elif whole:
        headers = [(name, len(body) if name.lower() == "content-length" else value) for name, value in headers]
    lines = [f"HTTP/1.1 {status} {head.get('reason', '')}", *(f"{name}: {value}" for name, value in headers), "", ""]
    return b"".join(["\r\n".join(lines).encode("latin-1"), *parts]), open_ended
