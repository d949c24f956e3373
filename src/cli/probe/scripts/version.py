"""Prints Python's version. With an argument it first starts a program, which takes it out of the sandbox."""

import subprocess
import sys

if sys.argv[1:]:
    subprocess.run(["true"], check=True)
print("Python {}.{}.{}".format(*sys.version_info))
