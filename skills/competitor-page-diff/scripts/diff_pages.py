"""Report the pricing, feature and messaging changes between two versions of a page."""

import json
import re
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from page import AMOUNT, PRICE, SCALE, Block, blocks

CATEGORIES = {"price": "pricing", "item": "features"}
EXPONENTS = {"": 0, "k": 3, "t": 3, "m": 6, "b": 9}


def record(value: object, name: str, *keys: str) -> dict:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be an object")
    for key in value:
        if key not in keys:
            raise ValueError(f"{name} has an unknown field {key!r}; expected {', '.join(keys)}")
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


def amount(price: re.Match[str]) -> float | None:
    """Reads 1,299.50, 1.299,50 and 10k. None for $1.250, which may be 1.25 or 1250, and for the 10 of $10-12k."""
    digits, scale = re.findall(rf"({AMOUNT})({SCALE})?", price[0])[0]
    digits, thousands = digits.replace(" ", ""), "." if price[0][0].isdigit() else ","
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits) and thousands not in digits:
        return None
    if not scale and re.match(rf" ?(?:-|\u2013|to) ?{AMOUNT}{SCALE}", price.string[price.end() :]):
        return None
    # A last separator is the decimal one, unless it sets off thousands.
    last = re.search(r"([.,])(\d+)$", digits)
    if last and (
        len(last[2]) != 3 or digits[0] == "0" or (digits.count(last[1]) == 1 and not digits[: last.start()].isdigit())
    ):
        whole, fraction = digits[: last.start()], last[2]
    else:
        whole, fraction = digits, ""
    return float(f"{re.sub(r'[.,]', '', whole)}.{fraction}e{EXPONENTS[scale.strip().lower()[:1]]}")


def fold(line: str) -> str:
    return line.casefold().replace(" ", "")


def template(block: Block) -> str:
    return fold(re.sub(rf"\d+(?:[.,]\d+| \d{{3}}\b)*{SCALE}?", "#", block.text))


def row_name(block: Block) -> str:
    """A feature without its ticks and crosses."""
    return fold(re.sub(r"[✓✗]|\[icon \w+\]", "", block.text))


def price_changes(old: Block, new: Block) -> list[dict]:
    """Only lines that differ in nothing but numbers compare: $29 a month to $290 a year is no rise of 900%."""
    if template(old) != template(new):
        return []
    pairs = zip(map(amount, PRICE.finditer(old.text)), map(amount, PRICE.finditer(new.text)), strict=False)
    return [
        {"before": a, "after": b, "percent": round(100 * (b / a - 1), 1) + 0 if a else None}
        for a, b in pairs
        if a is not None and b is not None and a != b
    ]


def diff_pages(data: object) -> dict:
    data = record(data, "input", "before", "after", "format", "ignore")
    if data.get("format", "html") not in ("html", "text"):
        raise ValueError("format must be html or text")
    ignored = [text(phrase, name).casefold() for name, phrase in items(data.get("ignore", []), "ignore")]

    def read(name: str) -> list[Block]:
        found = blocks(text(data.get(name), name), data.get("format"))
        if not found:
            raise ValueError(f"{name} has no visible text; if scripts draw the page, pass the rendered HTML")
        return [block for block in found if not any(phrase in block.text.casefold() for phrase in ignored)]

    old, new = read("before"), read("after")
    kept = {fold(block.section) for block in old} & {fold(block.section) for block in new}

    def place(block: Block) -> str | None:
        """Sections that only one version has count as one, so that a renamed heading leaves its lines unchanged."""
        return fold(block.section) if fold(block.section) in kept else None

    # Lines pair up in passes, from the surest match to the loosest. Each pass is one dictionary look-up a line.
    # A line whose key is its `id` sits a pass out: two different plans are no change of price.
    passes: list[Callable[[Block], Hashable]] = [
        lambda block: (fold(block.section), fold(block.text)),
        lambda block: (place(block), fold(block.text)),
        lambda block: (
            (place(block), block.kind, template(block))
            if block.kind != "price" or place(block) is not None
            else id(block)
        ),
        lambda block: (place(block), row_name(block)) if block.kind == "item" and row_name(block) else id(block),
        lambda block: (
            (fold(block.section), block.kind)
            if block.kind in ("price", "text", "title", "description", "h1")
            else id(block)
        ),
    ]
    pairs: list[tuple[Block | None, Block | None]] = []
    for key in passes:
        waiting = defaultdict(deque)
        for index, block in enumerate(old):
            waiting[key(block)].append(index)
        unmatched, taken = [], set()
        for block in new:
            if candidates := waiting.get(key(block)):
                taken.add(index := candidates.popleft())
                pairs.append((old[index], block))
            else:
                unmatched.append(block)
        old, new = [block for index, block in enumerate(old) if index not in taken], unmatched
    pairs += [(block, None) for block in old] + [(None, block) for block in new]

    changes: dict[str, list[dict]] = {"pricing": [], "features": [], "messaging": []}
    for before, after in pairs:
        block = after or before
        if block is None or (before and after and fold(before.text) == fold(after.text)):
            continue
        change: dict = {
            "change": "changed" if before and after else "added" if after else "removed",
            "section": block.section or None,
            "before": before and before.text,
            "after": after and after.text,
        }
        if block.kind == "price":
            change["prices"] = price_changes(before, after) if before and after else []
        elif block.kind != "item":
            change["element"] = block.kind
        changes[CATEGORIES.get(block.kind, "messaging")].append(change)
    return {"changed": any(changes.values()), **changes}


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise ValueError("expected one argument: the input as JSON, or - to read it from stdin")
        source = sys.stdin.buffer.read() if sys.argv[1] == "-" else sys.argv[1]
        print(json.dumps(diff_pages(json.loads(source)), allow_nan=False))
    except ValueError as error:
        prefix = "input is not valid JSON: " if isinstance(error, json.JSONDecodeError) else ""
        print(json.dumps({"error": f"{prefix}{error}"}))
        sys.exit(1)
