"""`socket` and `ssl`, which `_skillcell.network` stands in for."""

from typing import Any


def socket(module: Any) -> None:
    from ..network import sockets
    from . import constants

    constants.socket(module)
    sockets.patch(module)


def ssl(module: Any) -> None:
    from ..network import tls

    tls.patch(module)
