"""Imports a sibling that defines many classes."""

import sys

from models import Invoice

print(Invoice(int(sys.argv[1])))
