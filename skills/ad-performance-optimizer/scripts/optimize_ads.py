"""Fit a response curve to each ad, and move budget until the last unit of money earns the same everywhere."""

import json
import math
import sys
from collections.abc import Callable
from typing import NamedTuple

from shift import since_last_shift


class Ad(NamedTuple):
    """An ad whose revenue in a period is `scale * spend ** elasticity`."""

    name: str
    roas: float | None
    current: float
    scale: float
    elasticity: float
    fitted: bool
    periods: int
    losing: bool

    def revenue(self, spend: float) -> float:
        return self.scale * spend**self.elasticity

    def marginal(self) -> float:
        return self.elasticity * self.revenue(self.current) / self.current

    def spend_at(self, marginal: float, max_change: float) -> float:
        """The allowed spend that is nearest to having this marginal ROAS."""
        if not self.current:
            return 0
        factor = min(self.marginal() / marginal, 100) ** (1 / (1 - self.elasticity))
        return self.current * min(max(factor, 1 - max_change), 1 if self.losing else 1 + max_change)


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


def text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be a non-empty string")
    return value


def items(value: object, name: str) -> list[tuple[str, object]]:
    """The entries of a list, each with the name that an error gives it."""
    if not isinstance(value, list):
        raise ValueError(f"{name} must be a list")
    return [(f"{name}[{index}]", item) for index, item in enumerate(value)]


def bisect(enough: Callable[[float], bool], low: float, high: float) -> float:
    """The least value in the range that is enough, or else `high`."""
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def read_ad(ad: object, name: str, assumed: float, break_even: float) -> Ad:
    ad = record(ad, name, "name", "history")
    history = []
    for at, period in items(ad.get("history"), f"{name}.history"):
        period = record(period, at, "spend", "revenue")
        history.append((number(period.get("spend"), f"{at}.spend"), number(period.get("revenue"), f"{at}.revenue")))
    if not history:
        raise ValueError(f"{name}.history must have at least one period")
    paid = since_last_shift([(spend, revenue) for spend, revenue in history if spend])
    spends, earned = [spend for spend, _ in paid], math.fsum(revenue for _, revenue in paid)

    elasticity = assumed
    fitted = sum(revenue > 0 for _, revenue in paid) >= 4 and max(spends) >= 1.25 * min(spends)
    if fitted:  # Poisson pseudo-likelihood: unlike a fit of logarithms, it keeps the periods that earned nothing.
        centre = math.fsum(revenue * math.log(spend) for spend, revenue in paid) / earned
        offsets = [(spend, math.log(spend) - centre) for spend in spends]
        elasticity = bisect(lambda power: sum(spend**power * offset for spend, offset in offsets) >= 0, 0.05, 0.95)
    scale = earned / math.fsum(spend**elasticity for spend in spends) if paid else 0
    spent = math.fsum(spend for spend, _ in history)
    roas = round(math.fsum(revenue for _, revenue in history) / spent, 3) if paid else None
    current, latest = history[-1]
    losing = latest < break_even * current  # One bad period may be chance or a collapse: it earns no more money yet.
    return Ad(text(ad.get("name"), f"{name}.name"), roas, current, scale, elasticity, fitted, len(paid), losing)


def optimize_ads(data: object) -> dict:
    data = record(data, "input", "ads", "budget", "maxChange", "breakEvenRoas", "assumedElasticity")
    max_change = number(data.get("maxChange", 0.3), "maxChange", 0, 1)
    break_even = number(data.get("breakEvenRoas", 1), "breakEvenRoas", 0, 1000)
    assumed = number(data.get("assumedElasticity", 0.7), "assumedElasticity", 0.05, 0.95)
    ads = [read_ad(ad, name, assumed, break_even) for name, ad in items(data.get("ads"), "ads")]
    if len({ad.name for ad in ads}) < len(ads):
        raise ValueError("ads must each have a different name")
    current = math.fsum(ad.current for ad in ads)
    budget, least = number(data.get("budget", current), "budget"), current * (1 - max_change)
    if round(budget, 2) < round(least, 2):
        raise ValueError(f"budget is under {least:.2f}, the least that maxChange allows; raise either")

    def plan(log_marginal: float) -> list[float]:
        return [ad.spend_at(math.exp(log_marginal), max_change) for ad in ads]

    spends = plan(bisect(lambda level: math.fsum(plan(level)) <= budget, math.log(break_even or 1e-12), 100))
    rows, exact, allocated = [], 0.0, 0.0
    for ad, spend in zip(ads, spends, strict=True):
        exact += spend  # Rounding the running total keeps the cents from adding up to more than the budget.
        share = round(round(exact, 2) - allocated, 2) + 0
        allocated = round(exact, 2)
        rows.append(
            {
                "name": ad.name,
                "roas": ad.roas,
                "elasticity": round(ad.elasticity, 3),
                "fitted": ad.fitted,
                "periodsUsed": ad.periods,
                "marginalRoas": round(ad.marginal(), 3) if ad.current else None,
                "saturated": ad.current > 0 and round(ad.marginal(), 3) < break_even,
                "currentSpend": ad.current,
                "recommendedSpend": share,
                "expectedRevenue": round(ad.revenue(spend), 2),
            }
        )
    return {
        "ads": rows,
        "budget": round(budget, 2),
        "unallocated": round(round(budget, 2) - allocated, 2) + 0,
        "currentExpectedRevenue": round(math.fsum(ad.revenue(ad.current) for ad in ads), 2),
        "expectedRevenue": round(math.fsum(map(Ad.revenue, ads, spends)), 2),
    }


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(optimize_ads(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
