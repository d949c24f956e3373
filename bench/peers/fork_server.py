"""The quickest native way to a fresh interpreter state: load and compile once, then fork for each request."""

import gc
import json
import math  # noqa: F401
import os
import re  # noqa: F401
import sys

path = sys.argv[1]
with open(path, "rb") as file:
    code = compile(file.read(), path, "exec")
for module in sys.argv[2:]:
    __import__(module)
json.dumps(json.loads("{}"))
gc.freeze()

for line in sys.stdin:
    if os.fork() == 0:
        sys.argv = [path, line]
        exec(code, {"__name__": "__main__"})
        sys.stdout.flush()
        os._exit(0)
    if os.wait()[1] != 0:
        sys.exit("the script failed")
