"""Looks for 60 kinds of secret in its argument, as scanners do."""

import re
import sys

SHAPES = (
    r"(?i)\b{0}[_-]?(?:api)?[_-]?key\s*[:=]\s*['\"]([A-Za-z0-9/+]{{20,40}})['\"]",
    r"\b{0}_(?:live|test)_[0-9a-zA-Z]{{24}}\b",
    r"https?://[^\s:@]+:([^\s@]+)@(?:[a-z0-9-]+\.)*{0}\.example",
    r"^\s*(?:export\s+)?{0}_(TOKEN|SECRET|PASSWORD)=(\S+)$",
)
PATTERNS = [re.compile(shape.format(f"vendor{number}")) for number in range(15) for shape in SHAPES]

print(sum(bool(pattern.search(f"{sys.argv[1]} vendor3_live_{'a' * 24}")) for pattern in PATTERNS))
