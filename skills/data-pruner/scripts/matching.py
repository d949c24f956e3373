"""Match records to a rule's `where`, and notice when a rule misses records that it was probably meant for."""

import json
import re
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Any

Record = dict[str, Any]
TRUTHS = {"1": "true", "yes": "true", "y": "true", "0": "false", "no": "false", "n": "false"}


def same(left: Any, right: Any) -> bool:
    return left == right and isinstance(left, bool) == isinstance(right, bool)  # Python has True == 1.


def matches(record: Record, where: Record) -> bool:
    return all(key in record and same(record[key], value) for key, value in where.items())


@cache
def loose(spelling: str) -> str:
    """A key or a value without its type, letter case and separators."""
    text = re.sub(r"(?<=\S)[\s_-]+|^\s+", "", spelling.casefold())
    return TRUTHS.get(text, text)


def spellings(value: Any) -> set[str]:
    return {loose(str(item)) for item in value} if isinstance(value, list) else {loose(str(value))}


class Safeguard:
    def __init__(self, rule: Record, records: list[Record]) -> None:
        self.rule, self.records = rule, records
        self.wanted = {loose(key): spellings(value) for key, value in rule["where"].items()}

    @cached_property
    def misspelling(self) -> str | None:
        """A key that no record has, or a text that none has while some have one like it."""
        for key, value in self.rule["where"].items():
            seen = [record[key] for record in self.records if key in record]
            if not seen:
                return f"has the key {json.dumps(key)}, which no record has"
            if isinstance(value, dict) and value not in seen:
                return f"has an object for {json.dumps(key)}, which equals that of no record"
            texts = {loose(text): text for text in seen if isinstance(text, str)}
            if (
                isinstance(value, str)
                and value not in seen
                and (like := get_close_matches(loose(value), texts, 1, 0.75))
            ):
                return f"has {json.dumps(value)}, which no record has, though some have {json.dumps(texts[like[0]])}"
        return None

    def doubt(self, record: Record) -> str | None:
        """Why the rule may be meant for this record, which it does not match."""
        if self.rule["exact"]:
            return None
        if self.misspelling:
            return self.misspelling
        near = {
            key: value
            for key, value in record.items()
            if loose(key) in self.wanted and self.wanted[loose(key)] & spellings(value)
        }
        if set(map(loose, near)) == self.wanted.keys():
            return f"is {json.dumps(self.rule['where'])}, which does not match {json.dumps(near)}"
        return None
