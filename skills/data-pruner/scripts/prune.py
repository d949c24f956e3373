"""Archive or delete expired records. Records travel as their original text, so none is altered."""

import hashlib
import json
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from matching import Safeguard, matches

DAY = 86_400
GAP = re.compile(r"[\s,]*")
HARM = {"keep": 0, "undated": 0, "archive": 1, "delete": 2}
Rule = dict[str, Any]


def need(holds: object, name: str, expected: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}")


def fields(value: Any, name: str, known: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    if unknown := sorted(value.keys() - known.split()):
        raise ValueError(f"{name} has the unknown key {unknown[0]}; known keys: {known}")
    return value


def seconds(value: Any, name: str) -> float:
    with suppress(ValueError):
        if isinstance(value, str) and value[4:5] == "-":
            moment = datetime.fromisoformat(value.replace("Z", "+00:00"))
            return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    raise ValueError(f"{name} must be an ISO 8601 time, such as 2026-03-01T09:00:00Z")


def read_rule(value: Any, name: str) -> Rule:
    defaults = {"file": None, "action": "archive", "ttlDays": None, "field": "createdAt", "where": {}, "exact": False}
    rule: Rule = defaults | fields(value, name, " ".join(defaults))
    inside = isinstance(rule["file"], str) and Path.cwd().resolve() in Path(rule["file"]).resolve().parents
    need(inside, f"{name}.file", "a path inside the working directory")
    need(rule["action"] in ("archive", "delete", "keep"), f"{name}.action", "archive, delete or keep")
    need(isinstance(rule["field"], str), f"{name}.field", "text")
    need(isinstance(rule["where"], dict), f"{name}.where", "an object")
    need(isinstance(rule["exact"], bool), f"{name}.exact", "true or false")
    ttl = rule["ttlDays"]
    if rule["action"] == "keep":
        need(ttl is None, f"{name}.ttlDays", "left out when the action is keep")
    else:
        need(type(ttl) in (int, float) and 0 <= ttl <= 100_000, f"{name}.ttlDays", "a number from 0 to 100000")
    return rule | {"name": name}


def records(text: str, is_array: bool) -> Iterator[tuple[dict[str, Any], str]]:
    """Each record, with the text that spells it."""
    start, stop = 0, len(text)
    if is_array:
        json.loads(text)
        start, stop = text.index("[") + 1, text.rindex("]")
    decoder = json.JSONDecoder()
    while (gap := GAP.match(text, start)) and gap.end() < stop:
        record, start = decoder.raw_decode(text, gap.end())
        if not isinstance(record, dict):
            raise json.JSONDecodeError("Expecting an object", text, gap.end())
        yield record, text[gap.end() : start]


def verdict(record: dict[str, Any], rule: Rule, now: float) -> str:
    if rule["action"] == "keep":
        return "keep"
    try:
        age = now - seconds(record.get(rule["field"]), rule["field"])
    except ValueError:
        return "undated"
    return rule["action"] if age >= rule["ttlDays"] * DAY else "keep"


def fate(record: dict[str, Any], guards: list[Safeguard], now: float) -> str:
    """What the first matching rule says, unless a rule that would have spared the record looks mistaken."""
    index = next((index for index, guard in enumerate(guards) if matches(record, guard.rule["where"])), None)
    if index is None:
        return "keep"
    rule = guards[index].rule
    action = verdict(record, rule, now)
    for guard in guards[:index] if HARM[action] else []:
        if (doubt := guard.doubt(record)) and HARM[verdict(record, guard.rule, now)] < HARM[action]:
            raise ValueError(
                f"{guard.rule['name']}.where {doubt}, and {rule['name']} would {action} records that it may be meant "
                'to spare. Correct it, or add "exact": true to it if it is right'
            )
    for later in (guard.rule for guard in guards[index + 1 :] if HARM[action]):
        if later["action"] == "keep" and matches(later["where"], rule["where"]) and matches(record, later["where"]):
            raise ValueError(f"{later['name']} can never keep a record, since {rule['name']} decides first. Move it up")
    return action


def plan(path: Path, rules: list[Rule], now: float) -> tuple[dict[str, Any], list[tuple[Path, str]]]:
    """The report for one file, and the writes that carry it out, archive first."""
    try:
        text = path.read_text("utf-8-sig")
        is_array = text.lstrip().startswith("[")
        found = list(records(text, is_array))
    except ValueError as error:
        raise ValueError(f"{path.as_posix()} is not UTF-8 JSON records: {error}") from None
    guards = [Safeguard(rule, [record for record, _ in found]) for rule in rules]
    fates = [(fate(record, guards, now), raw) for record, raw in found]
    kept = [raw for action, raw in fates if action in ("keep", "undated")]
    old = [" ".join(line.strip() for line in raw.split("\n")) + "\n" for action, raw in fates if action == "archive"]
    writes, archive = [], None
    if old:
        # Named after its content: a sandboxed run may not see earlier archives, and must not take one's name.
        digest = hashlib.sha256("".join([str(now), text, *old]).encode()).hexdigest()[:12]
        archive = path.parent / "archive" / f"{path.stem}.{time.strftime('%Y-%m-%d', time.gmtime(now))}.{digest}.jsonl"
        writes.append((archive, "".join(old)))
    if len(kept) < len(fates):
        array = "[" + ",".join(f"\n  {raw}" for raw in kept) + "\n]\n"
        writes.append((path, array if is_array else "".join(f"{raw}\n" for raw in kept)))
    report = {
        "file": path.as_posix(),
        "records": len(fates),
        "kept": len(kept),
        "archived": len(old),
        "deleted": len(fates) - len(kept) - len(old),
        "undated": sum(action == "undated" for action, _ in fates),
        "archive": archive and archive.as_posix(),
    }
    return report, writes


def prune(request: Any) -> dict[str, Any]:
    fields(request, "input", "rules dry_run now")
    now = seconds(request["now"], "now") if "now" in request else time.time()
    dry_run = request.get("dry_run", False)
    need(isinstance(dry_run, bool), "dry_run", "true or false")
    need(isinstance(request.get("rules"), list), "rules", "an array")
    by_file = defaultdict(list)
    for index, value in enumerate(request["rules"]):
        rule = read_rule(value, f"rules[{index}]")
        by_file[Path(rule["file"]).resolve().relative_to(Path.cwd().resolve())].append(rule)

    plans = {source: plan(source, rules, now) for source, rules in by_file.items()}
    for source, (_, writes) in plans.items():
        for path, text in [] if dry_run else writes:
            path.parent.mkdir(exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            draft.touch(source.stat().st_mode, exist_ok=False)
            draft.write_bytes(text.encode())
            draft.replace(path)
    return {"dry_run": dry_run, "files": [report for report, _ in plans.values()]}


if __name__ == "__main__":
    try:
        os.chdir(sys.argv[2] if len(sys.argv) > 2 else ".")
        print(json.dumps(prune(json.loads(sys.argv[1] if len(sys.argv) > 1 else "{}"))))
        sys.exit(0)
    except json.JSONDecodeError as error:
        message = f"the argument is not JSON: {error}"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}"
    except ValueError as error:
        message = str(error)
    print(json.dumps({"error": message}))
    sys.exit(1)
