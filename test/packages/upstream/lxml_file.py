"""Runs one file of lxml's own tests, from the given test on, and prints a line of JSON for each as it ends."""

import importlib
import json
import os
import sys
import unittest

import lxml.doctestcompare
import lxml.html

path, first = sys.argv[1], int(sys.argv[2])
lines = os.fdopen(os.dup(1), "w", buffering=1)
# The tests are in its sources, and expect to be inside the package.
lxml.__path__.append("/work/src/lxml")
lxml.html.__path__.append("/work/src/lxml/html")


def cases(suite):
    return [case for item in suite for case in cases(item)] if isinstance(suite, unittest.TestSuite) else [suite]


module = importlib.import_module(path.removeprefix("/work/src/").removesuffix(".py").replace("/", "."))
for case in cases(module.test_suite())[first:]:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    causes = [text.strip().splitlines()[-1] for _, text in result.errors + result.failures][:1]
    outcome = "failed" if causes else "skipped" if result.skipped else "passed"
    print("\n@", json.dumps([outcome, case.id(), *causes]), file=lines)
