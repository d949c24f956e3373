"""Names that Linux has and Emscripten lacks or counts differently. Scripts read them even where they use none."""

import errno
import mmap
import os
import sys
from typing import Any

_PAGE_BYTES = 4096


def socket(module: Any) -> None:
    names = {"SO_REUSEADDR": 2, "SO_REUSEPORT": 15, "IPPROTO_SCTP": 132, "NI_IDN": 32, "NI_MAXHOST": 1025}
    names |= {name: value % 2**32 for name, value in vars(module).items() if name.startswith("INADDR_")}
    families = {"AF_UNIX": 1, "AF_NETLINK": 16, "AF_CAN": 29, "AF_TIPC": 30, "AF_ALG": 38, "AF_VSOCK": 40}
    vars(module).update(names | families)
    module.IntEnum._convert_("AddressFamily", module.__name__, lambda name: name.isupper() and name.startswith("AF_"))
    module.__all__ += sorted((names | families).keys() - module.__all__)


def patch() -> None:
    class Mapping(mmap.mmap):
        def flush(self, offset: int = 0, size: int | None = None, /) -> None:
            """Emscripten finds a mapping only by its first byte."""
            size = len(self) - offset if size is None else size
            if offset < 0 or size < 0 or offset + size > len(self):
                raise ValueError("flush values out of range")
            if offset % _PAGE_BYTES:
                raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
            super().flush()

    Mapping.__name__ = Mapping.__qualname__ = Mapping.__module__ = "mmap"
    module: Any = sys.modules["mmap"]
    vars(module).update(mmap=Mapping, PAGESIZE=_PAGE_BYTES, ALLOCATIONGRANULARITY=_PAGE_BYTES)
