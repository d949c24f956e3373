"""Spares the import of pandas, which asks dateutil for UTC, from unpacking all of dateutil's time zones."""

import io
import struct
from typing import Any

# A TZif file with no transitions and one type of time. dateutil cannot read the stdlib's files, which are too new.
_UTC = struct.pack(">4s16x6I6x4s", b"TZif", 0, 0, 0, 0, 1, 4, b"UTC")


def dateutil(tz: Any) -> None:
    look_up = tz.gettz.nocache
    tz.gettz.nocache = lambda name=None: tz.tzfile(io.BytesIO(_UTC), filename="UTC") if name == "UTC" else look_up(name)
