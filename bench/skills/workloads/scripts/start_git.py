"""The least that a script which needs a program does."""

import subprocess

print(subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout)
