import sys

from skillcell import host  # pyright: ignore[reportMissingImports]

print(sum(host.lookup(id=number)["id"] for number in range(int(sys.argv[1]))))
