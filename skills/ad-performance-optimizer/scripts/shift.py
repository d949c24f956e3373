"""Find where an ad's returns last changed level, by binary segmentation."""

import math
from itertools import accumulate

Period = tuple[float, float]
ELASTICITIES = (0.05, 0.5, 0.95)
FACTOR = 1.5
STANDARD_ERRORS = 3.5


def contrasts(levels: list[float]) -> list[tuple[int, float]]:
    """For each split with two periods on either side: its direction if it is large, and its t statistic."""
    size, sums, squares = len(levels), list(accumulate(levels)), math.fsum(level * level for level in levels)
    found = []
    for split in range(2, size - 1):
        before, after = sums[split - 1] / split, (sums[-1] - sums[split - 1]) / (size - split)
        variance = max(squares - split * before * before - (size - split) * after * after, 0) / (size - 2)
        error = math.sqrt(variance * size / split / (size - split))
        direction = (after > FACTOR * before) - (before > FACTOR * after)
        found.append((direction, abs(after - before) / error if error else math.inf))
    return found


def since_last_shift(paid: list[Period]) -> list[Period]:
    """The periods after the last change that neither the spend, at any elasticity, nor the usual noise explains."""
    while len(paid) >= 4:
        curves = [contrasts([revenue / spend**power for spend, revenue in paid]) for power in ELASTICITIES]
        shifts = [
            (max(low[1], middle[1], high[1]), split)
            for split, (low, middle, high) in enumerate(zip(*curves, strict=True), 2)
            if low[0] == high[0] != 0
        ]
        strength, split = max(shifts, default=(0, 0))
        if strength < STANDARD_ERRORS:
            break
        paid = paid[split:]
    return paid
