"""Questions for the host's broker: a line of JSON, then a body. `policy/broker/wire.ts` is the other end."""

import json
import time
from typing import Any

from . import host

# How long the script had slept when it last asked.
_slept: float | None = None


def _time_asleep() -> float:
    return time.monotonic() - time.process_time()


def ask(kind: str, head: dict[str, Any], body: bytes = b"") -> tuple[dict[str, Any], bytes]:
    """Sleep takes no time here, but a script that backs off or polls means the other side to see the pause."""
    global _slept
    now = _time_asleep()
    if _slept is not None and now - _slept >= 0.001:
        head["pauseMs"] = milliseconds(now - _slept)
    _slept = now
    line, _, rest = host.ask(kind, b"%b\n%b" % (json.dumps(head).encode(), body)).partition(b"\n")
    return json.loads(line.decode()), rest


def milliseconds(seconds: float) -> int:
    return min(round(seconds * 1000), 2**30)


def waited(seconds: float) -> None:
    """The host has spent this time already."""
    global _slept
    _slept = (_slept or 0.0) + seconds
