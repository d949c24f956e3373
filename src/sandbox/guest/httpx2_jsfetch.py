"""Stands in for the package through which httpx2 would use JavaScript. It gives httpx2 its own, socket transports."""

from importlib import import_module

_TRANSPORTS = {"JavascriptFetchTransport": "HTTPTransport", "AsyncJavascriptFetchTransport": "AsyncHTTPTransport"}


def __getattr__(name: str) -> object:
    if name not in _TRANSPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("httpx2._transports.default"), _TRANSPORTS[name])
