"""Never ends."""

import itertools
import sys

if sys.argv[1] == "c":
    sum(itertools.repeat(0))
if sys.argv[1] == "search":
    print(("a" * 10**6).rfind("ab" + "a" * 10**5))
while True:
    pass
