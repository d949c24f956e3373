"""Add up and rank email campaigns, and name the funnel stages at which they fail."""

import json
import math
import sys
from collections import defaultdict
from statistics import NormalDist

# Rates of the first two should stay under their benchmark, and the others above it.
BENCHMARKS = {
    "bounces": 0.03,
    "unsubscribes": 0.01,
    "opens": 0.2,
    "clicks": 0.015,
    "replies": 0.01,
    "conversions": 0.003,
}
CEILINGS = ("bounces", "unsubscribes")
NEAR = 0.2  # A rate that misses its benchmark by no more than this share of it is no cause for doubt.
FED_BY = {"clicks": ["opens"], "replies": ["opens"], "conversions": ["clicks", "replies", "opens"]}
CAUSES = {
    "bounces": "The list is stale or unverified. Clean it before the next send.",
    "unsubscribes": "The audience is wrong or is mailed too often. Narrow it or slow down.",
    "opens": "Mail lands in spam or the subject is weak. Check sender authentication, then test subjects.",
    "clicks": "Readers do not click. Give one clear call to action.",
    "replies": "Readers do not answer. Make the message specific and ask one easy question.",
    "conversions": "Interest does not convert. Review the offer and the landing page.",
    "roi": "It costs more than it earns. Cut the cost or pause it.",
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


def tuned(data: dict, name: str, defaults: dict, high: float = 1e15) -> dict[str, float]:
    given = record(data.get(name, {}), name, *defaults)
    return defaults | {key: number(value, f"{name}.{key}", 0, high) for key, value in given.items()}


def wilson(hits: int, total: int, z: float) -> list[float]:
    """The Wilson score interval of a proportion."""
    margin = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return [round(abs(hits + z * z / 2 + side * margin) / (total + z * z), 6) for side in (-1, 1)]


def read_row(row: dict, name: str) -> dict:
    """Each stage as (hits, out of), and the money. A stage that is left out was not tracked, which differs from 0."""
    sent = count(row.get("sent"), f"{name}.sent")
    delivered = sent - count(row.get("bounces", 0), f"{name}.bounces", 0, sent)
    parsed: dict = {key: number(row[key], f"{name}.{key}") for key in ("cost", "revenue") if key in row}
    for stage in BENCHMARKS:
        if stage in row:
            total = sent if stage == "bounces" else delivered
            parsed[stage] = (count(row[stage], f"{name}.{stage}", 0, total), total)
    return parsed | {"sent": sent}


def summarize(rows: list[dict], z: float) -> dict:
    stages = {}
    for stage in BENCHMARKS:
        hits, total = (sum(row[stage][side] for row in rows if stage in row) for side in (0, 1))
        if total:
            stages[stage] = {"count": hits, "rate": round(hits / total, 6), "interval": wilson(hits, total, z)}
    cost, revenue = (
        round(math.fsum(row.get(key, 0) for row in rows), 2) if any(key in row for row in rows) else None
        for key in ("cost", "revenue")
    )
    # Revenue whose cost is unknown is no return on the costs that are known, and the reverse is no loss.
    priced = [row for row in rows if "cost" in row and "revenue" in row]
    spent, earned = (math.fsum(row[key] for row in priced) for key in ("cost", "revenue"))
    return {
        "sent": sum(row["sent"] for row in rows),
        "stages": stages,
        "cost": cost,
        "revenue": revenue,
        "roi": round(earned / spent - 1, 4) + 0 if spent else None,
        "rowsLeftOutOfRoi": sum(("cost" in row) != ("revenue" in row) for row in rows),
    }


def diagnose(summary: dict, benchmarks: dict[str, float]) -> tuple[list[dict], list[str]]:
    """The problems, and the stages that miss their benchmark on too few recipients to be sure."""
    stages, problems, undecided = summary["stages"], [], []
    for stage, result in stages.items():
        # A stage is not blamed for the readers that the stage before it lost.
        feeds = [
            stages[key]["rate"] / benchmarks[key] for key in FED_BY.get(stage, []) if key in stages and benchmarks[key]
        ]
        benchmark = benchmarks[stage] * min([1, *feeds])
        low, high = result["interval"]
        if low > benchmark if stage in CEILINGS else high < benchmark:
            problems.append(
                {"stage": stage, "value": result["rate"], "benchmark": round(benchmark, 6), "why": CAUSES[stage]}
            )
        elif (result["rate"] - benchmark) * (1 if stage in CEILINGS else -1) > NEAR * benchmark:
            undecided.append(stage)
    if summary["roi"] is not None and summary["roi"] < 0:
        problems.append({"stage": "roi", "value": summary["roi"], "benchmark": 0, "why": CAUSES["roi"]})
    return problems, undecided


def track_campaigns(data: object) -> dict:
    data = record(data, "input", "campaigns", "rankBy", "benchmarks", "minSent", "alpha")
    benchmarks = tuned(data, "benchmarks", BENCHMARKS, 1)
    min_sent = count(data.get("minSent", 100), "minSent")
    z = NormalDist().inv_cdf(1 - number(data.get("alpha", 0.05), "alpha", 1e-6, 0.5) / 2)
    groups = defaultdict(list)
    for name, row in items(data.get("campaigns"), "campaigns"):
        row = record(row, name, "name", "sent", *BENCHMARKS, "cost", "revenue")
        groups[text(row.get("name"), f"{name}.name")].append(read_row(row, name))
    campaigns = [{"name": name, **summarize(rows, z)} for name, rows in groups.items()]

    goals = ["conversions", "replies", "clicks", "opens"]
    rank_by = data.get("rankBy", max(goals, key=lambda goal: sum(goal in each["stages"] for each in campaigns)))
    if rank_by not in goals:
        raise ValueError(f"rankBy must be one of {', '.join(goals)}")
    for campaign in campaigns:
        small = campaign["sent"] < min_sent
        problems, undecided = ([], []) if small else diagnose(campaign, benchmarks)
        unknown = small or undecided or not campaign["stages"]
        status = "failing" if problems else "insufficient_data" if unknown else "healthy"
        campaign |= {"status": status, "problems": problems, "undecided": undecided}

    def order(campaign: dict) -> tuple:
        stage = campaign["stages"].get(rank_by)
        return stage is None, campaign["sent"] < min_sent, -stage["interval"][0] if stage else 0, campaign["name"]

    return {
        "rankBy": rank_by,
        "campaigns": sorted(campaigns, key=order),
        "totals": summarize([row for rows in groups.values() for row in rows], z),
    }


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(track_campaigns(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
