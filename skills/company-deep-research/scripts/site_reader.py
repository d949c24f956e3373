"""Fetch the pages of one site: within robots.txt, a size limit and a deadline."""

import ipaddress
import socket
import sys
import time
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener
from urllib.robotparser import RobotFileParser

AGENT = "company-deep-research"
MAX_BYTES = 2_000_000


class UnreadableError(ValueError):
    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(reason)
        self.status = status


class NoRedirects(HTTPRedirectHandler):
    """Leaves redirects to `Site.get`, which checks each hop."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def on_site(url: str, home: str) -> bool:
    with suppress(ValueError):
        parts, start = urlsplit(url), urlsplit(home)
        domain = (start.hostname or "").removeprefix("www.")
        same_host = f".{parts.hostname}".endswith(f".{domain}")
        return parts.scheme in ("http", "https") and same_host and parts.port in (None, start.port)
    return False


def is_private(host: str) -> bool:
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    if sys.platform == "emscripten":  # The sandbox looks up no names. Its host does, and checks the address it dials.
        return f".{host}".endswith(".localhost")
    return not all(ipaddress.ip_address(address[4][0]).is_global for address in socket.getaddrinfo(host, None))


class Site:
    def __init__(self, home: str, timeout: float, allow_private: bool) -> None:
        self.home, self.allow_private = home, allow_private
        self.deadline = time.monotonic() + timeout
        self.opener = build_opener(NoRedirects)
        self.robots: dict[str, RobotFileParser] = {}

    def time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise UnreadableError("timed out")
        return left

    def allowed(self, url: str) -> bool:
        address = urljoin(url, "/robots.txt")
        if address not in self.robots:
            try:
                lines = self.get(address, page=False)[1].splitlines()
            except UnreadableError as error:
                # RFC 9309: a missing file allows everything, and a server error nothing.
                if not 300 <= error.status < 500:
                    raise UnreadableError(f"robots.txt: {error}" if error.status else str(error)) from None
                lines = []
            self.robots[address] = RobotFileParser()
            self.robots[address].parse(lines)
        return self.robots[address].can_fetch(AGENT, url)

    def get(self, url: str, page: bool = True) -> tuple[str, str]:
        """The final URL and its text."""
        for _ in range(6):
            if not on_site(url, self.home):
                raise UnreadableError(f"redirects off the site, to {url}", 300)
            if page and not self.allowed(url):
                raise UnreadableError("disallowed by robots.txt")
            try:
                return url, self.download(url, page)
            except HTTPError as error:
                error.close()
                if not (300 <= error.code < 400 and error.headers["Location"]):
                    raise UnreadableError(f"HTTP {error.code}", error.code) from None
                url = urljoin(url, error.headers["Location"])
            except (OSError, HTTPException, LookupError) as error:
                raise UnreadableError(str(error.reason if isinstance(error, URLError) else error)) from None
        raise UnreadableError("too many redirects", 300)

    def download(self, url: str, page: bool) -> str:
        parts = urlsplit(url)
        if not self.allow_private and is_private(parts.hostname or ""):
            raise UnreadableError('its address is private; "allowPrivate": true permits that')
        safe = "%/:?=&@+,;"
        target = parts._replace(path=quote(parts.path, safe), query=quote(parts.query, safe)).geturl()
        with self.opener.open(Request(target, headers={"User-Agent": AGENT}), timeout=self.time_left()) as response:
            if page and "html" not in response.headers.get_content_type():
                raise UnreadableError(f"not HTML but {response.headers.get_content_type()}")
            body = bytearray()
            while self.time_left() and (chunk := response.read1(MAX_BYTES - len(body))):
                body += chunk
            return body.decode(response.headers.get_content_charset("utf-8"), "replace").removeprefix("\ufeff")
