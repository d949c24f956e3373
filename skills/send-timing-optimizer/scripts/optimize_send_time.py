"""Find the best hours of the week to email someone: a kernel-smoothed histogram of opens, plus a segment's prior."""

import json
import re
import sys
from datetime import datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
# The days and local hours that a segment is assumed to prefer, best first.
SEGMENTS = {
    "business": (["Tuesday", "Wednesday", "Thursday"], [10, 9, 14]),
    "executive": (["Tuesday", "Wednesday", "Monday"], [7, 8, 17]),
    "developer": (["Wednesday", "Tuesday", "Thursday"], [11, 14, 16]),
    "consumer": (["Thursday", "Saturday", "Sunday"], [19, 12, 20]),
}


def record(value: object, name: str, *keys: str) -> dict:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    for key in value:
        if key not in keys:
            raise ValueError(f"{name} has an unknown field {key!r}; expected {', '.join(keys)}")
    return value


def number(value: object, name: str, low: float = 0, high: float = 1e15) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, got {json.dumps(value)}")
    return value


def count(value: object, name: str, low: int = 0, high: int = 10**15) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high or value % 1:
        raise ValueError(f"{name} must be a whole number from {low} to {high:g}, got {json.dumps(value)}")
    return int(value)


def text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be a non-empty string")
    return value


def items(value: object, name: str) -> list[tuple[str, object]]:
    """The entries of a list, each with the name that an error gives it."""
    if not isinstance(value, list):
        raise ValueError(f"{name} must be a list")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def time_zone(name: object) -> tzinfo:
    try:
        return timezone.utc if name == "UTC" else ZoneInfo(text(name, "timezone"))
    except (KeyError, OSError, ValueError):
        raise ValueError(f"timezone must be an IANA name such as Europe/Paris, got {json.dumps(name)}") from None


def local_time(value: object, name: str, zone: tzinfo) -> datetime:
    try:  # Python 3.10 reads neither `Z` nor every length of fraction.
        moment = datetime.fromisoformat(re.sub(r"\.\d+", "", text(value, name)).replace("Z", "+00:00"))
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    except (OverflowError, ValueError):
        raise ValueError(f"{name} must be an ISO 8601 date or time, got {json.dumps(value)}") from None


def prior(data: dict) -> dict[tuple[int, int], float]:
    """The segment's share of opens by weekday and hour."""
    segment = data.get("segment", "business")
    if isinstance(segment, dict):
        record(segment, "segment", "days", "hours")
        days = [day for _, day in items(segment.get("days"), "segment.days")]
        hours = [count(hour, name, 0, 23) for name, hour in items(segment.get("hours"), "segment.hours")]
        if not days or not hours or any(day not in DAYS for day in days):
            raise ValueError("segment.days must name weekdays, such as Monday, and segment.hours must not be empty")
    elif isinstance(segment, str) and segment in SEGMENTS:
        days, hours = SEGMENTS[segment]
    else:
        raise ValueError(f"segment must be one of {', '.join(SEGMENTS)}, or an object with days and hours")
    slots = {
        (DAYS.index(str(day)), hour): 0.7**i * 0.5**j for i, day in enumerate(days) for j, hour in enumerate(hours)
    }
    total = sum(slots.values())
    return {slot: weight / total for slot, weight in slots.items()}


def density(day: int, hour: int, opens: dict[tuple[int, int], float]) -> float:
    """An open also speaks for the hours next to it, and for other days of its kind: weekdays or weekend."""
    return sum(
        opens.get((other, (hour + shift) % 24), 0)
        * (0.3 if shift else 1)
        * (1 if other == day else 0.2 if (other < 5) == (day < 5) else 0.05)
        for other in range(7)
        for shift in (-1, 0, 1)
    )


def nearest_allowed(day: int, hour: int, earliest: int, latest: int) -> tuple[int, int]:
    if earliest <= hour <= latest:
        return day, hour
    back, forward = (hour - latest) % 24, (earliest - hour) % 24
    return divmod((day * 24 + hour + (-back if back <= forward else forward)) % 168, 24)


def next_time(day: int, hour: int, now: datetime) -> datetime:
    """Times are compared in UTC, because Python compares two times of one zone by their wall clocks."""
    date = now.date() + timedelta((day - now.weekday()) % 7)
    while True:
        utc = datetime.combine(date, time(hour), now.tzinfo).astimezone(timezone.utc)
        local = utc.astimezone(now.tzinfo)
        if utc >= now.astimezone(timezone.utc) and local.hour == hour:  # Daylight saving can skip the hour.
            return local
        date += timedelta(7)


def optimize_send_time(data: object) -> dict:
    data = record(
        data, "input", "timezone", "opens", "segment", "now", "earliestHour", "latestHour", "halfLifeDays", "priorOpens"
    )
    zone = time_zone(data.get("timezone"))
    now = local_time(data["now"], "now", zone) if "now" in data else datetime.now(zone)
    if not 1 < now.year < 9999:
        raise ValueError("now must be in the years 2 to 9998")
    earliest = count(data.get("earliestHour", 6), "earliestHour", 0, 23)
    latest = count(data.get("latestHour", 21), "latestHour", earliest, 23)
    half_life = number(data.get("halfLifeDays", 90), "halfLifeDays", 1)
    prior_opens = number(data.get("priorOpens", 5), "priorOpens", 0.001)

    opens = {slot: share * prior_opens for slot, share in prior(data).items()}
    used, outside, evidence = 0, 0, 0.0
    for name, value in items(data.get("opens", []), "opens"):
        opened = local_time(value, name, zone)
        if ":" not in str(value):
            raise ValueError(f"{name} must have a time of day, got {json.dumps(value)}")
        age = (now.timestamp() - opened.timestamp()) / 86400
        if age >= 0:
            slot, weight = nearest_allowed(opened.weekday(), opened.hour, earliest, latest), 0.5 ** (age / half_life)
            outside += slot[1] != opened.hour
            opens[slot] = opens.get(slot, 0) + weight
            used, evidence = used + 1, evidence + weight

    scores = {(day, hour): density(day, hour, opens) for day in range(7) for hour in range(earliest, latest + 1)}
    top = max(scores.values()) or 1
    ranked = sorted((-round(score / top, 3), next_time(*slot, now)) for slot, score in scores.items())
    best, *alternatives = [
        {
            "sendAt": local.astimezone(timezone.utc).isoformat().replace("+00:00", "Z"),
            "localTime": local.isoformat(),
            "day": DAYS[local.weekday()],
            "hour": local.hour,
            "score": abs(score),
        }
        for score, local in ranked[:3]
    ]
    return {
        "best": best,
        "alternatives": alternatives,
        "opensUsed": used,
        "opensOutsideHours": outside,
        "historyWeight": round(evidence / (evidence + prior_opens), 3),
    }


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(optimize_send_time(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
