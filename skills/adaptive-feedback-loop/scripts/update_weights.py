"""Record outcomes in a state file, and reweigh the strategies by discounted Thompson sampling."""

import json
import os
import sys
import time
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone
from math import fsum
from pathlib import Path
from typing import Any

from thompson import probability_best

DAY = 86_400


def need(holds: object, name: str, expected: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}")


def fields(value: Any, name: str, known: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    if unknown := sorted(value.keys() - known.split()):
        raise ValueError(f"{name} has the unknown key {unknown[0]}; known keys: {known}")
    return value


def number(value: Any, name: str, low: float, high: float) -> float:
    if type(value) not in (int, float) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}")
    return value


def seconds(value: Any, name: str) -> float:
    with suppress(ValueError):
        if isinstance(value, str) and value[4:5] == "-":
            moment = datetime.fromisoformat(value.replace("Z", "+00:00"))
            return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    raise ValueError(f"{name} must be an ISO 8601 time, such as 2026-03-01T09:00:00Z")


def load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is not JSON: {error}") from None


def checked(outcomes: Any, label: str, now: float) -> list[dict[str, Any]]:
    need(isinstance(outcomes, list), label, "an array")
    stamp = datetime.fromtimestamp(now, timezone.utc).isoformat()
    for index, outcome in enumerate(outcomes):
        name = f"{label}[{index}]"
        strategy = fields(outcome, name, "id strategy reward at").get("strategy")
        need(isinstance(strategy, str) and strategy, f"{name}.strategy", "text")
        need(isinstance(outcome.get("id", ""), str), f"{name}.id", "text")
        number(outcome.get("reward"), f"{name}.reward", 0, 1)
        need(
            seconds(outcome.setdefault("at", stamp), f"{name}.at") <= now + DAY, f"{name}.at", "at most a day after now"
        )
    return outcomes


def check_spellings(names: Iterable[str]) -> None:
    """Two spellings of one strategy would split its evidence."""
    seen = {}
    for name in names:
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        need(seen.setdefault(key, name) == name, "strategy", f'spelled one way, not "{seen[key]}" and "{name}"')


def tally(outcomes: list[dict[str, Any]], half_life: float, now: float) -> tuple[float, float]:
    """Wins and trials, discounted by age."""
    weights = [0.5 ** (max(now - seconds(outcome["at"], "at"), 0) / DAY / half_life) for outcome in outcomes]
    wins = fsum(weight * outcome["reward"] for weight, outcome in zip(weights, outcomes, strict=True))
    return wins, fsum(weights)


def posteriors(tallies: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Beta shapes, from a prior that expects a strategy to do as well as the best so far, and at most 50%.

    Where wins are rare, a uniform prior would rate any untried strategy far above all that were tried.
    """
    pooled = (1 + fsum(wins for wins, _ in tallies)) / (2 + fsum(trials for _, trials in tallies))
    expected = min(0.5, max([pooled, *(wins / (trials + 1) for wins, trials in tallies)]))
    return [(1 + wins, 1 / expected - 1 + trials - wins) for wins, trials in tallies]


def update(request: Any) -> dict[str, Any]:
    fields(request, "input", "file create outcomes strategies halfLifeDays exploration dry_run now")
    now = seconds(request["now"], "now") if "now" in request else time.time()
    half_life = number(request.get("halfLifeDays", 30), "halfLifeDays", 0.001, 100_000)
    exploration = number(request.get("exploration", 0.1), "exploration", 0, 1)
    for flag in ("create", "dry_run"):
        need(isinstance(request.setdefault(flag, False), bool), flag, "true or false")
    file, added = request.get("file"), request.get("strategies", [])
    need(isinstance(added, list) and all(isinstance(name, str) and name for name in added), "strategies", "text items")
    inside = isinstance(file, str) and Path.cwd().resolve() in Path(file).resolve().parents
    need(inside, "file", "a path inside the working directory")
    path = Path(file).resolve()
    need(path.exists() or request["create"], "file", 'an existing state file, or come with "create": true')
    state = fields(load(path) if path.exists() else {}, file, "weights outcomes")
    history, previous = checked(state.get("outcomes", []), f"{file}: outcomes", now), state.get("weights", {})
    need(isinstance(previous, dict), f"{file}: weights", "an object")
    for name, weight in previous.items():
        number(weight, f"{file}: weights.{name}", 0, 1)

    incoming, before = checked(request.get("outcomes", []), "outcomes", now), len(history)
    known = {outcome["id"]: outcome for outcome in history if "id" in outcome}
    for index, outcome in enumerate(incoming):
        first = known.setdefault(outcome["id"], outcome) if "id" in outcome else outcome
        if first is outcome:
            history.append(outcome)
        elif (first["strategy"], first["reward"]) != (outcome["strategy"], outcome["reward"]):
            raise ValueError(f"outcomes[{index}].id is already recorded with another strategy or reward")

    groups = {name: [] for name in sorted({*previous, *added, *(outcome["strategy"] for outcome in history)})}
    check_spellings(groups)
    for outcome in history:
        groups[outcome["strategy"]].append(outcome)
    shapes = posteriors([tally(outcomes, half_life, now) for outcomes in groups.values()])
    rows = [
        {
            "strategy": name,
            "weight": round((1 - exploration) * best + exploration / len(groups), 4),
            "previousWeight": previous.get(name),
            "probabilityBest": round(best, 4),
            "rate": round(a / (a + b), 4),
            "outcomes": len(groups[name]),
        }
        for name, (a, b), best in zip(groups, shapes, probability_best(shapes), strict=True)
    ]

    if not request["dry_run"]:
        weights = json.dumps({row["strategy"]: row["weight"] for row in rows})
        lines = ",".join(f"\n    {json.dumps(outcome)}" for outcome in history)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        draft.touch(path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
        draft.write_bytes(f'{{\n  "weights": {weights},\n  "outcomes": [{lines}\n  ]\n}}\n'.encode())
        draft.replace(path)
    return {
        "dry_run": request["dry_run"],
        "recorded": len(history) - before,
        "duplicates": len(incoming) - (len(history) - before),
        "strategies": sorted(rows, key=lambda row: -row["weight"]),
    }


if __name__ == "__main__":
    try:
        os.chdir(sys.argv[2] if len(sys.argv) > 2 else ".")
        print(json.dumps(update(json.loads(sys.argv[1] if len(sys.argv) > 1 else "{}"))))
        sys.exit(0)
    except json.JSONDecodeError as error:
        message = f"the argument is not JSON: {error}"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}"
    except ValueError as error:
        message = str(error)
    print(json.dumps({"error": message}))
    sys.exit(1)
