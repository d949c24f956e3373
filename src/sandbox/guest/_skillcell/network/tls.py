"""`ssl`, over Pyodide's empty one. The host does TLS and always verifies it, whatever a context says."""

import os
from typing import Any

from . import errors
from .connection import HELLO


class _Session:
    """What both kinds of TLS connection tell about themselves."""

    session = None
    server_side = session_reused = False

    def version(self) -> str:
        return "TLS"

    def _nothing(self, *_args: object) -> None:
        return None

    cipher = compression = selected_alpn_protocol = shared_ciphers = get_channel_binding = _nothing


def patch(module: Any) -> None:
    class SSLSocket(_Session, module.socket):
        _sslobj = _Session()

        def do_handshake(self, block: bool = False) -> None:
            self._connected().start_tls()

        def connect(self, address: Any) -> None:
            super().connect(address)
            self.do_handshake()

        def getpeercert(self, binary_form: bool = False) -> Any:
            # A script that inspects certificates must not be told that there is none.
            raise self._connected().refuse()

        def read(self, len: int = 1024, buffer: Any = None) -> Any:
            return self.recv(len) if buffer is None else self.recv_into(buffer, len)

        def write(self, data: Any) -> int:
            return self.send(data)

        def pending(self) -> int:
            return 0

        def unwrap(self) -> Any:
            return self

    class SSLObject(_Session):
        getpeercert = unwrap = _Session._nothing

        def __init__(self, incoming: Any, outgoing: Any) -> None:
            self._incoming, self._outgoing = incoming, outgoing
            self._greeted = False

        def do_handshake(self) -> None:
            if not self._greeted:
                self._greeted = True
                self._outgoing.write(HELLO)
            if code := self.read().strip():
                raise errors.tls_error(code.decode())

        def read(self, len: int = 1024, buffer: Any = None) -> Any:
            data = self._incoming.read(len)
            if not data and not self._incoming.eof:
                raise module.SSLWantReadError(2, "The operation did not complete (read)")
            if buffer is None:
                return data
            return _copy(data, buffer)

        def write(self, data: Any) -> int:
            return self._outgoing.write(data)

        def pending(self) -> int:
            return self._incoming.pending

    def wrap_socket(
        self: Any,
        sock: Any,
        server_side: bool = False,
        do_handshake_on_connect: bool = True,
        suppress_ragged_eofs: bool = True,
        server_hostname: str | None = None,
        session: object = None,
    ) -> Any:
        secure: Any = SSLSocket.__new__(SSLSocket)
        vars(secure).update(vars(sock), context=self, server_hostname=server_hostname)
        secure._io_refs, secure._closed = 0, False
        sock._connection = None
        sock.close()
        if secure._connection:
            secure.do_handshake()
        return secure

    def wrap_bio(
        self: Any,
        incoming: Any,
        outgoing: Any,
        server_side: bool = False,
        server_hostname: Any = None,
        session: Any = None,
    ) -> Any:
        secure = SSLObject(incoming, outgoing)
        vars(secure).update(context=self, server_hostname=server_hostname)
        return secure

    def load_verify_locations(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if cafile:
            os.stat(cafile)

    for kind in (SSLSocket, SSLObject):
        kind.__module__, kind.__qualname__ = "ssl", kind.__name__
        setattr(module, kind.__name__, kind)
    context = module.SSLContext
    context.sslsocket_class, context.sslobject_class = SSLSocket, SSLObject
    context.wrap_socket, context.wrap_bio, context.load_verify_locations = wrap_socket, wrap_bio, load_verify_locations
    # Pyodide gives None for these, where clients expect paths. Nothing is at either.
    paths = ("SSL_CERT_FILE", "/etc/ssl/cert.pem", "SSL_CERT_DIR", "/etc/ssl/certs")
    module._ssl.get_default_verify_paths = lambda: paths
    # Without it urllib3 matches the certificate's names by itself.
    module.HAS_NEVER_CHECK_COMMON_NAME = True


def _copy(data: bytes, buffer: Any) -> int:
    memoryview(buffer)[: len(data)] = data
    return len(data)
