"""Prints the value of each line of stdin, which is an expression that uses the package named in the argument.

The `.expected` files are its output under 64-bit CPython 3.14 on Linux, with numpy 2.4.6 and pandas 3.0.2:

    python evaluate.py numpy < numpy.txt > numpy.expected
"""

import sys

SETUP = {
    "python": """
import csv, functools, heapq, io, itertools, locale, random, re, sys, zlib
from collections import deque
from itertools import islice
from sys import maxsize
""",
    "numpy": """
import pickle, numpy as np
from collections import deque
small, wide, mask = np.array([3, 1, 2], np.int32), np.array([2, 0, 1], np.int64), np.array([True, False, True])
class Duck:
    def __array_ufunc__(self, ufunc, *_): return ufunc is np.add, ufunc == np.add
    def __array_function__(self, function, *_): return function is np.sum, function in {np.sum}
square = np.matrix([[1]])
exec("from numpy import *", imported := {})
""",
    "pandas": """
import io, sys, numpy as np, pandas as pd
table = pd.DataFrame({"flag": [True, False, True], "small": np.array([70_000, 50_000, 9], "i4"), "count": [1, 2, 3]})
table = table.assign(text=["b", "aa", "b"], day=pd.date_range("2025-01-01", periods=3))
""",
}

scope = {}
exec(SETUP[sys.argv[1]], scope)
for line in sys.stdin.read().splitlines():
    if not line.startswith("#"):
        try:
            value = eval(line, scope)
            print(" ".join(repr(value).split()))
        except Exception as error:
            print(type(error).__name__)
