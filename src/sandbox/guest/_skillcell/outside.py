"""Questions for the host's broker: a line of JSON, then a body. `policy/broker/wire.ts` is the other end."""

import json.encoder
import time
from collections.abc import Callable
from typing import Any

from . import host, threads

# How much of the time that the script is asleep has also passed for the host.
_spent: float | None = None
# Set by `overlap.py`. It sends what an event loop has asked so far, so that questions go out in their order.
send_earlier: Callable[[], None] | None = None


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


def ask(kind: str, head: dict[str, Any], body: Any = b"") -> tuple[dict[str, Any], bytes]:
    """Return the answer, once the clock has moved by the time that it took."""
    answer, body, seconds = ask_ahead(kind, head, body)
    wait(seconds)
    return answer, body


def ask_ahead(kind: str, head: dict[str, Any], body: bytes = b"") -> tuple[dict[str, Any], bytes, float]:
    """Return the answer at once, with the seconds that it took, which the caller must let pass."""
    if send_earlier:
        send_earlier()
    began = add_pause(head)
    line, _, rest = host.ask(kind, b"%b\n%b" % (encode(head), body)).partition(b"\n")
    answer = decode(line)
    # A timeout takes its time even where answers take none.
    timed_out = answer.get("error") == "TIMEOUT"
    seconds = max(answer.get("tookMs", 0), head.get("timeoutMs", 0) if timed_out else 0) / 1000
    spend(began, seconds)
    return answer, rest, seconds


def add_pause(head: dict[str, Any]) -> float:
    """Sleep takes no time here, but a script that backs off or polls means the other side to see the pause.

    Return the moment, for `spend`.
    """
    now = _time_asleep()
    if _spent is not None and now - _spent >= 0.001:
        head["pauseMs"] = milliseconds(now - _spent)
    return now


def forget_pause() -> None:
    """The time between two cells is no sleep: it has passed for the host too."""
    global _spent
    _spent = None


def spend(began: float, seconds: float) -> None:
    """Note that the host has waited for so long."""
    global _spent
    _spent = max(_spent or 0.0, began + seconds)


def time_ahead() -> float:
    """The seconds that have passed for the host, and not yet for the script."""
    seconds = (_spent or 0.0) - _time_asleep()
    return seconds if seconds >= 0.001 else 0.0


def wait(seconds: float) -> None:
    """Other threads run meanwhile. This is not `time.sleep`, which a script may have replaced."""
    if seconds:
        threads.wait_for_answer(seconds)


def milliseconds(seconds: float) -> int:
    return min(round(seconds * 1000), 2**30)
