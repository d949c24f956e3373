"""Turns what the host reports into what Python raises natively."""

import _socket
import errno
import os
from typing import Any

from .. import host

_CERTIFICATES = {
    "DEPTH_ZERO_SELF_SIGNED_CERT": (18, "self-signed certificate"),
    "SELF_SIGNED_CERT_IN_CHAIN": (19, "self-signed certificate in certificate chain"),
    "CERT_NOT_YET_VALID": (9, "certificate is not yet valid"),
    "CERT_HAS_EXPIRED": (10, "certificate has expired"),
    "UNABLE_TO_GET_ISSUER_CERT_LOCALLY": (20, "unable to get local issuer certificate"),
    "UNABLE_TO_VERIFY_LEAF_SIGNATURE": (20, "unable to get local issuer certificate"),
    "ERR_TLS_CERT_ALTNAME_INVALID": (62, "Hostname mismatch"),
}
_OWN = {
    "FETCH": "The browser's request failed. The host may be down, or its CORS headers may not allow this page",
    "REDIRECT": "The answer is a redirect, which a browser does not show",
    "CODING": "The answer cannot be decompressed, so the host cannot search it for secrets",
    "CUT": "The answer ends in what may be a part of a secret, so the host keeps it back",
    "LOST": "The cell that made this request ended before its answer came",
    "EPROXY": "Tunnel connection failed: the host's proxy refused it",
}
_LOOKUPS = {
    "ENOTFOUND": (-2, "Name or service not known"),
    "EAI_AGAIN": (-3, "Temporary failure in name resolution"),
    "NO_DNS": (-4, "A browser cannot look a name up"),
}
# The other side closed the connection, which a client learns by reading nothing. Journals of earlier versions have the
# last two codes.
CLOSED = ("CLOSED", "UND_ERR_SOCKET", "UND_ERR_RES_CONTENT_LENGTH_MISMATCH")


def refuse(target: str = "") -> OSError:
    """Record a refusal that the broker does not hear of."""
    host.refuse("network", target)
    return PermissionError(errno.EACCES, "The sandbox has no network, but for HTTP to the hosts that are granted")


def is_tls(code: str) -> bool:
    return code in _CERTIFICATES or code.startswith(("ERR_SSL_", "ERR_TLS_")) or "CERT" in code


def error_in(head: dict[str, Any]) -> OSError | None:
    if "refused" in head:
        return PermissionError(errno.EACCES, f"The policy does not grant {head['refused']}")
    code = head.get("error")
    if code is None:
        return None
    if code == "TIMEOUT":
        return TimeoutError("timed out")
    if code in _LOOKUPS:
        return _socket.gaierror(*_LOOKUPS[code])
    if code in _OWN:
        return ConnectionError(_OWN[code])
    if is_tls(code):
        return tls_error(code)
    number = getattr(errno, code) if code in errno.errorcode.values() else errno.EPROTO
    return OSError(number, os.strerror(number))


def tls_error(code: str) -> OSError:
    import ssl

    if code.startswith("ERR_SSL_"):
        reason = code.removeprefix("ERR_SSL_")
        error = ssl.SSLError(1, f"[SSL: {reason}] {reason.lower().replace('_', ' ')}")
    else:
        reason = "CERTIFICATE_VERIFY_FAILED"
        number, words = _CERTIFICATES.get(code, (1, code))
        error = ssl.SSLCertVerificationError(1, f"[SSL: {reason}] certificate verify failed: {words}")
        error.verify_code, error.verify_message = number, words
    error.library, error.reason = "SSL", reason
    return error
