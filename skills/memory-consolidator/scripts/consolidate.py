"""Merge near-duplicate memories, then move each to the tier that its age and use earn."""

import json
import os
import re
import sys
import time
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from similar import duplicates, restatements

DAY = 86_400
TIERS = ["archive", "short", "long"]
LIMITS = {"promoteUses": 3, "promoteAgeDays": 7, "demoteIdleDays": 30, "longIdleDays": 180}
# Keys that say whom or what a memory is about. "Prefers email" is another fact for another user.
SCOPE = re.compile(
    r"(?:user|owner|subject|person|customer|account|tenant|agent|project|entity|scope|namespace)_?(?:id)?", re.I
)
Memory = dict[str, Any]


def need(holds: object, name: str, expected: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}")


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


def check(memories: Any, label: str, stored: bool = False) -> None:
    need(isinstance(memories, list), label, "an array of memories")
    ids = set()
    for index, memory in enumerate(memories):
        name = f"{label}[{index}]"
        need(isinstance(memory, dict), name, "an object")
        need(isinstance(memory.get("id"), str) and (stored or memory["id"] not in ids), f"{name}.id", "unique text")
        need(isinstance(memory.get("text"), str), f"{name}.text", "text")
        need(number(memory.get("uses", 0), f"{name}.uses", 0, 10**15) % 1 == 0, f"{name}.uses", "a whole number")
        need(memory.get("tier", "short") in TIERS, f"{name}.tier", "short, long or archive")
        seconds(memory.get("createdAt"), f"{name}.createdAt")
        if memory.get("lastUsedAt") is not None:
            seconds(memory["lastUsedAt"], f"{name}.lastUsedAt")
        check(memory.get("merged", []), f"{name}.merged", stored=True)
        ids.add(memory["id"])


def created(memory: Memory) -> float:
    return seconds(memory["createdAt"], "createdAt")


def last_use(group: list[Memory]) -> str:
    stamps = [memory[key] for memory in group for key in ("lastUsedAt", "createdAt") if memory.get(key)]
    return max(stamps, key=lambda stamp: seconds(stamp, "lastUsedAt"))


def scope(memory: Memory) -> str:
    return repr(sorted((key, value) for key, value in memory.items() if SCOPE.fullmatch(key)))


def merge(survivor: Memory, absorbed: list[Memory]) -> Memory:
    group = [survivor, *absorbed]
    stored = [{key: value for key, value in memory.items() if key != "merged"} for memory in absorbed]
    return survivor | {
        "uses": sum(memory.get("uses", 0) for memory in group),
        "lastUsedAt": last_use(group),
        "tier": max((memory.get("tier", "short") for memory in group), key=TIERS.index),
        "merged": [earlier for memory in group for earlier in memory.get("merged", [])] + stored,
    }


def earned_tier(memory: Memory, limits: dict[str, float], now: float) -> str:
    age = (now - min(map(created, [memory, *memory.get("merged", [])]))) / DAY
    idle = (now - seconds(last_use([memory]), "lastUsedAt")) / DAY
    proven = memory.get("uses", 0) >= limits["promoteUses"] and age >= limits["promoteAgeDays"]
    if memory.get("tier") == "long":
        return "archive" if idle >= limits["longIdleDays"] else "long"
    if idle >= min(limits["demoteIdleDays"], limits["longIdleDays"]):
        return "archive"
    return "long" if proven else "short"


def consolidate(request: Any) -> dict[str, Any]:
    need(isinstance(request, dict), "input", "an object")
    known = ["file", "threshold", *LIMITS, "dry_run", "now"]
    for key in request:
        need(key in known, f"the key {key}", f"one of {', '.join(known)}")
    now = seconds(request["now"], "now") if "now" in request else time.time()
    threshold = number(request.get("threshold", 0.8), "threshold", 0.1, 1)
    limits = {key: number(request.get(key, default), key, 0, 10**9) for key, default in LIMITS.items()}
    file, dry_run = request.get("file"), request.get("dry_run", False)
    need(isinstance(dry_run, bool), "dry_run", "true or false")
    inside = isinstance(file, str) and Path.cwd().resolve() in Path(file).resolve().parents
    need(inside, "file", "a path inside the working directory")
    try:
        memories = json.loads(Path(file).read_bytes())
        json.dumps(memories, allow_nan=False)
    except ValueError as error:
        raise ValueError(f"{file} is not JSON: {error}") from None
    check(memories, file)

    newest = sorted(memories, key=lambda memory: (-created(memory), memory["id"]))
    absorbed, merges, moves, result = defaultdict(list), {}, [], []
    texts, asked = [memory["text"] for memory in newest], "threshold" in request
    for index, into, similarity in (
        duplicates(texts, threshold) if asked else restatements(texts, list(map(scope, newest)))
    ):
        memory, survivor = newest[index], newest[into]["id"]
        absorbed[survivor].append(memory)
        merges[memory["id"]] = {"id": memory["id"], "into": survivor, "similarity": round(similarity, 4)}
    rest = [] if asked else [memory for memory in newest if memory["id"] not in merges]
    similar = [
        {"id": rest[index]["id"], "to": rest[other]["id"], "similarity": round(similarity, 4)}
        for index, other, similarity in duplicates([memory["text"] for memory in rest], threshold)
    ]
    for original in memories:
        if original["id"] not in merges:
            memory = merge(original, absorbed[original["id"]]) if original["id"] in absorbed else original
            before, after = original.get("tier", "short"), earned_tier(memory, limits, now)
            if before != after:
                moves.append({"id": memory["id"], "from": before, "to": after})
            result.append(memory | {"tier": after})

    if (merges or moves) and not dry_run:
        path = Path(file).resolve()
        lines = ",\n".join(f"  {json.dumps(memory, ensure_ascii=False)}" for memory in result)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        draft.touch(path.stat().st_mode, exist_ok=False)
        draft.write_bytes(f"[\n{lines}\n]\n".encode(errors="backslashreplace"))
        draft.replace(path)
    counts = {"before": len(memories), "after": len(result)}
    return {"dry_run": dry_run, **counts, "merges": list(merges.values()), "similar": similar, "moves": moves}


if __name__ == "__main__":
    try:
        os.chdir(sys.argv[2] if len(sys.argv) > 2 else ".")
        print(json.dumps(consolidate(json.loads(sys.argv[1] if len(sys.argv) > 1 else "{}"))))
        sys.exit(0)
    except json.JSONDecodeError as error:
        message = f"the argument is not JSON: {error}"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}"
    except ValueError as error:
        message = str(error)
    print(json.dumps({"error": message}))
    sys.exit(1)
