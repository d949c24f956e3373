"""Seeded chains of numpy operations on large numbers, each checked against the same chain on Python's own integers."""

import itertools
import operator
import random

import numpy as np

SOURCES = [
    np.array,
    lambda items: np.asarray(tuple(items)),
    lambda items: np.array(items, float).astype(int),
    lambda items: np.array([*map(str, items)]).astype("int"),
    lambda items: np.fromiter(items, np.int_),
    lambda items: np.concatenate([items[:1], items[1:]]),
    lambda items: np.ma.array(items).filled(),
    lambda items: np.abs(items),
]
STEPS = [
    (lambda a, n: a * n, lambda items, n: [item * n for item in items]),
    (lambda a, n: (a > n) * n, lambda items, n: [(item > n) * n for item in items]),
    (lambda a, n: np.where(a % 2, n, 1), lambda items, n: [n if item % 2 else 1 for item in items]),
    (lambda a, n: (a % 3 > 0).cumsum(), lambda items, n: [*itertools.accumulate(int(item % 3 > 0) for item in items)]),
    (lambda a, n: np.cumsum((a % n).astype("i4")), lambda items, n: [*itertools.accumulate(i % n for i in items)]),
    (lambda a, n: a.argsort(stable=True), lambda items, n: sorted(range(len(items)), key=items.__getitem__)),
    (lambda a, n: np.arange(len(a)) + n, lambda items, n: [*range(n, n + len(items))]),
    (lambda a, n: np.full(len(a), n), lambda items, n: [n] * len(items)),
    (
        lambda a, n: np.bincount(a % 4, minlength=4),
        lambda items, n: [[i % 4 for i in items].count(k) for k in range(4)],
    ),
    (lambda a, n: np.repeat(n, (a[:1] % 3) + 2), lambda items, n: [n] * (items[0] % 3 + 2)),
    (lambda a, n: np.multiply(a.tolist(), n), lambda items, n: [*map(operator.mul, items, itertools.repeat(n))]),
]

chooser = random.Random(1)
past_32_bits = 0
for _ in range(1500):
    items = [chooser.randrange(2**31) for _ in range(chooser.randint(2, 6))]
    array = chooser.choice(SOURCES)(items)
    for step, model in chooser.choices(STEPS, k=5):
        number = chooser.randrange(1, 2**31)
        items = model(items, number)
        if max(items) >= 2**63:
            break
        array = step(array, number)
        assert (array.tolist(), array.dtype.name) == (items, "int64"), (STEPS.index((step, model)), array, items)
        past_32_bits += max(items) >= 2**31
print(past_32_bits)
