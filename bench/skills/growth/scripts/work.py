"""`work.py KIND SIZE [URL]`. Its first line of output is the size that it came to."""

import sys
from pathlib import Path

kind, size = sys.argv[1], int(sys.argv[2])
if kind == "bytes":
    print(len(Path("in/0.txt").read_bytes()))
elif kind == "read":
    print(sum(bool(path.read_text()) for path in Path("in").iterdir()))
elif kind == "print":
    print(size, "A line of output...\n" * (size // 20), sep="\n")
elif kind == "write":
    print(sum(bool(Path(f"{number}.txt").write_text(f"{number}")) for number in range(size)))
elif kind == "numpy":
    import numpy  # pyright: ignore[reportMissingImports]

    print(numpy.sort(numpy.random.rand(size)).size)
else:
    from urllib.request import urlopen

    if kind == "requests":
        print(sum(len(urlopen(f"{sys.argv[3]}/1").read()) for _ in range(size)))
    else:
        print(len(urlopen(f"{sys.argv[3]}/{size}").read()))
