"""Does a little of what most scripts do."""

import json
import math
import re
import sys
from collections import Counter


def describe(row: dict[str, int]) -> str:
    return ", ".join(f"{name}: {value / 3:.2f}" for name, value in sorted(row.items()) if value)


rows = [{"id": n, "total": n * n % 7} for n in range(json.loads(sys.argv[1]))]
totals: Counter[int] = Counter()
for row in rows:
    totals[row["total"]] += len(re.findall(r"\d+", describe(row)))
print(json.dumps({"top": totals.most_common(1), "mean": round(math.fsum(totals.values()) / max(len(rows), 1), 2)}))
