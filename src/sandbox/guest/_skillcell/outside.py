"""Questions for the host's broker: a line of JSON, then a body. `policy/broker/wire.ts` is the other end."""

import json.encoder
import time
from typing import Any

from . import host

# How long the script had slept when it last asked.
_slept: float | None = None


# What `json.dumps` and `json.loads` do around these two costs more than a small value does.
_to_json = vars(json.encoder)["c_make_encoder"](
    None, json.JSONEncoder().default, json.encoder.encode_basestring_ascii, None, ":", ",", False, False, False
)
_from_json = json.JSONDecoder().raw_decode


def encode(value: object) -> bytes:
    return "".join(_to_json(value, 0)).encode()


def decode(text: bytes) -> Any:
    return _from_json(text.decode())[0]


def _time_asleep() -> float:
    return time.monotonic() - time.process_time()


def ask(kind: str, head: dict[str, Any], body: bytes = b"") -> tuple[dict[str, Any], bytes]:
    """Sleep takes no time here, but a script that backs off or polls means the other side to see the pause."""
    global _slept
    now = _time_asleep()
    if _slept is not None and now - _slept >= 0.001:
        head["pauseMs"] = milliseconds(now - _slept)
    _slept = now
    line, _, rest = host.ask(kind, b"%b\n%b" % (encode(head), body)).partition(b"\n")
    return decode(line), rest


def milliseconds(seconds: float) -> int:
    return min(round(seconds * 1000), 2**30)


def waited(seconds: float) -> None:
    """The host has spent this time already."""
    global _slept
    _slept = (_slept or 0.0) + seconds
