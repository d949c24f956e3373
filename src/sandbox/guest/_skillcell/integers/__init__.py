"""Gives a script's own code the integers of a 64-bit machine, on an interpreter that has 32-bit ones.

Libraries must go on seeing the real sizes: they pass index arrays to compiled code, and test `sys.maxsize` to learn
what that code expects. So an attribute such as `numpy.arange` has two values, and `attributes.py` chooses between them
by who looks it up.
"""
