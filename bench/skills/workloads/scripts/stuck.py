"""Never ends."""

import itertools
import sys

if sys.argv[1] == "c":
    sum(itertools.repeat(0))
if sys.argv[1] == "search":
    print(("a" * 21 * 10**6).rfind("ab".ljust(20 * 10**6, "a")))
while True:
    pass
