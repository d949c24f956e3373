"""Test whether email variants convert differently: Pearson's chi-squared, or Fisher's exact test on small counts."""

import json
import math
import sys
from itertools import combinations, product
from statistics import NormalDist
from typing import NamedTuple


class Variant(NamedTuple):
    name: str
    sent: int
    conversions: int

    @property
    def rate(self) -> float:
        return self.conversions / self.sent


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


def wilson(hits: int, total: int, z: float) -> list[float]:
    """The Wilson score interval of a proportion."""
    margin = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return [round(abs(hits + z * z / 2 + side * margin) / (total + z * z), 6) for side in (-1, 1)]


def chi_squared(*variants: Variant) -> tuple[float, float | None]:
    """The statistic and its p-value. There is no p-value when an expected count is under 5."""
    sent, hits = sum(v.sent for v in variants), sum(v.conversions for v in variants)
    spread = hits * (sent - hits)
    statistic = (
        math.fsum((v.conversions * sent - v.sent * hits) ** 2 / (v.sent * spread) for v in variants) if spread else 0
    )
    if min(v.sent for v in variants) * min(hits, sent - hits) < 5 * sent:
        return statistic, None
    # For whole degrees of freedom the upper tail is a finite series.
    half, degrees = statistic / 2, len(variants) - 1
    powers = [n / 2 for n in range(degrees % 2, degrees, 2)]
    tail = math.fsum(math.exp(-half) * half**power / math.gamma(power + 1) for power in powers)
    return statistic, min(1, tail + degrees % 2 * math.erfc(math.sqrt(half)))


def fisher(a: Variant, b: Variant) -> float:
    """Two-sided: the total chance of the tables that are no likelier than the one seen."""
    hits = a.conversions + b.conversions
    low = max(0, hits - b.sent)
    logs = [0.0]
    for k in range(low, min(a.sent, hits)):
        logs.append(logs[-1] + math.log((a.sent - k) * (hits - k) / ((k + 1) * (b.sent - hits + k + 1))))
    seen, top = logs[a.conversions - low] + 1e-9, max(logs)
    return math.fsum(math.exp(x - top) for x in logs if x <= seen) / math.fsum(math.exp(x - top) for x in logs)


def pair_p_value(a: Variant, b: Variant) -> float:
    p_value = chi_squared(a, b)[1]
    return fisher(a, b) if p_value is None else p_value


def exact_power(a: float, b: float, size: int, alpha: float) -> float:
    """The chance of a significant result, summed over the outcomes. Few conversions are expected, so they are few."""

    def outcomes(rate: float) -> list[tuple[Variant, float]]:
        chances = ((k, math.comb(size, k) * rate**k * (1 - rate) ** (size - k)) for k in range(min(size, 30) + 1))
        return [(Variant("", size, k), chance) for k, chance in chances if chance > 1e-6]

    return math.fsum(p * q for (x, p), (y, q) in product(outcomes(a), outcomes(b)) if pair_p_value(x, y) < alpha)


def sample_size(a: float, b: float, alpha: float, power: float) -> int | None:
    """Sends per variant that would detect the difference between two rates."""
    if a == b:
        return None
    null, alternative = math.sqrt((a + b) * (1 - (a + b) / 2)), math.sqrt(a * (1 - a) + b * (1 - b))
    spread = NormalDist().inv_cdf(1 - alpha / 2) * null + NormalDist().inv_cdf(power) * alternative
    size = math.ceil(float(f"{(spread / (a - b)) ** 2:.10g}"))
    if a + b > 1:  # Count the rarer outcome.
        a, b = 1 - a, 1 - b
    # With small counts the verdict often falls to the exact test, which needs more than the approximation says.
    while size * (a + b) / 2 < 8 and exact_power(a, b, size, alpha) < power:
        size += 1 + size // 50
    return size


def ab_test(data: object) -> dict:
    data = record(data, "input", "variants", "alpha", "power")
    alpha = number(data.get("alpha", 0.05), "alpha", 1e-6, 0.5)
    power = number(data.get("power", 0.8), "power", 0.5, 0.999)
    variants: list[Variant] = []
    given = items(data.get("variants"), "variants")
    if not 2 <= len(given) <= 50:
        raise ValueError(f"variants must have 2 to 50 entries, got {len(given)}")
    for name, item in given:
        item = record(item, name, "name", "sent", "conversions")
        sent = count(item.get("sent"), f"{name}.sent", 1, 10**9)
        if text(item.get("name"), f"{name}.name") in (v.name for v in variants):
            raise ValueError(f"{name}.name repeats {json.dumps(item['name'])}")
        variants.append(Variant(item["name"], sent, count(item.get("conversions"), f"{name}.conversions", 0, sent)))

    test, (statistic, p_value) = "chi-squared", chi_squared(*variants)
    if p_value is None:
        pairs = [pair_p_value(a, b) for a, b in combinations(variants, 2)]
        test, p_value = "fisher-exact" if len(pairs) == 1 else "pairwise-bonferroni", min(1, min(pairs) * len(pairs))
    leader, *others = sorted(variants, key=lambda v: -v.rate)
    wins = p_value < alpha and all(pair_p_value(leader, other) < alpha for other in others)
    needed = None if wins else sample_size(leader.rate, others[0].rate, alpha, power)
    z, control = NormalDist().inv_cdf(1 - alpha / 2), variants[0].rate
    return {
        "test": test,
        "chiSquared": round(statistic, 4),
        "degreesOfFreedom": len(variants) - 1,
        "pValue": float(f"{round(p_value, 15):.6g}"),
        "significant": p_value < alpha,
        "winner": leader.name if wins else None,
        "sentNeededPerVariant": needed and max(needed, min(v.sent for v in variants) + 1),
        "variants": [
            {
                "name": v.name,
                "rate": round(v.rate, 6),
                "interval": wilson(v.conversions, v.sent, z),
                "lift": round(v.rate / control - 1, 4) + 0 if control else None,
            }
            for v in variants
        ],
    }


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(ab_test(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
