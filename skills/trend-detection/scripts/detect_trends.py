"""Measure the momentum of time series with the Mann-Kendall test and Sen's slope, and name each one's stage."""

import json
import math
import sys
from collections import Counter
from itertools import combinations, pairwise
from statistics import median

THRESHOLDS = {"alpha": 0.05, "slowdown": 0.25, "nearPeak": 0.8, "dead": 0.2, "breakout": 2}
MIN_POINTS = 6
STEP = 1.25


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


def tuned(data: dict, name: str, defaults: dict, high: float = 1e15) -> dict[str, float]:
    given = record(data.get(name, {}), name, *defaults)
    return defaults | {key: number(value, f"{name}.{key}", 0, high) for key, value in given.items()}


def sen_slope(values: list[float]) -> float:
    return median((b - a) / (j - i) for (i, a), (j, b) in combinations(enumerate(values), 2))


def mann_kendall(values: list[float]) -> tuple[int, float]:
    """Rising pairs less falling pairs, and the two-sided p-value, corrected for ties and continuity."""
    balance = sum((b > a) - (b < a) for a, b in combinations(values, 2))
    whole, *ties = (n * (n - 1) * (2 * n + 5) for n in (len(values), *Counter(values).values()))
    return balance, math.erfc((abs(balance) - 1) / math.sqrt((whole - sum(ties)) / 9)) if balance else 1


def steps_up(values: list[float], factor: float, held: int) -> bool:
    """Whether the last `held` values or more all exceed `factor` times each of the three or more before them.

    A rank test over a short window cannot see a step, however high.
    """
    return any(min(values[at:]) > factor * max(values[:at]) for at in range(3, len(values) - held + 1))


def steps_down(values: list[float], factor: float) -> bool:
    return any(max(values[at:]) < factor * min(values[:at]) for at in range(3, len(values) - 1))


def assess(values: list[float], window: int, limits: dict[str, float]) -> dict:
    if len(values) < MIN_POINTS:
        return {"status": "insufficient_data", **dict.fromkeys(["momentum", "slope", "pValue", "shareOfPeak"])}
    recent = values[-window:]
    half = len(recent) // 2
    slope, (balance, p_value) = sen_slope(recent), mann_kendall(recent)
    earlier_balance, earlier_p = mann_kendall(values[-window - half : -half])
    # A running median of three keeps one freak value from setting the peak or the level.
    smooth = [sorted(values[i : i + 3])[1] for i in range(len(values) - 2)]
    share = smooth[-1] / max(smooth) if any(smooth) else 0
    moving = p_value < limits["alpha"]
    breaking_out = min(recent[-2:]) > limits["breakout"] * max(recent[:-2])

    if breaking_out or (moving and balance > 0 and sen_slope(recent[-half:]) > limits["slowdown"] * slope):
        status = "emerging"
    elif steps_up(recent, limits["breakout"], 3) and smooth[-1] >= limits["nearPeak"] * max(smooth[-half:]):
        status = "peaking" if share >= limits["nearPeak"] else "emerging"
    elif share <= limits["dead"]:
        status = "dead"
    elif (moving and balance < 0) or steps_down(recent, limits["nearPeak"]):
        status = "declining"
    elif share < limits["nearPeak"]:
        status = "declining" if all(a > b for a, b in pairwise(recent[-max(half, 4) :])) else "stable"
    else:
        rose = moving or (earlier_balance > 0 and earlier_p < limits["alpha"])
        status = "peaking" if rose or steps_up(values[-window - half :], STEP, 3) else "stable"
    mean = math.fsum(recent) / len(recent)
    return {
        "status": status,
        "momentum": round(slope / mean, 4) + 0 if mean else 0,
        "slope": float(f"{slope:.6g}"),
        "pValue": round(p_value, 6),
        "shareOfPeak": round(share, 4),
    }


def detect_trends(data: object) -> dict:
    data = record(data, "input", "series", "window", "thresholds")
    window = count(data.get("window", 8), "window", MIN_POINTS, 366)
    limits = tuned(data, "thresholds", THRESHOLDS)
    for key in ("alpha", "nearPeak", "dead"):
        number(limits[key], f"thresholds.{key}", 0, 1)
    trends = []
    for name, series in items(data.get("series"), "series"):
        series = record(series, name, "name", "values")
        values = [number(value, at) for at, value in items(series.get("values"), f"{name}.values")]
        trends.append({"name": text(series.get("name"), f"{name}.name"), **assess(values, window, limits)})
    trends.sort(key=lambda trend: (trend["momentum"] is None, -(trend["momentum"] or 0), trend["name"]))
    return {"trends": trends}


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(detect_trends(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
