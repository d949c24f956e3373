"""Runs one file of a package's own tests, from the given test on, and prints a line of JSON for each as it ends."""

import json
import os
import sys

import pytest

path, first = sys.argv[1], int(sys.argv[2])
lines = os.fdopen(os.dup(1), "w", buffering=1)


class Report:
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        del items[:first]

    def pytest_collectreport(self, report):
        if not report.passed:
            self.say(report)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or (report.when == "setup" and not report.passed):
            self.say(report)

    def say(self, report):
        cause = report.longreprtext.strip().splitlines()[-1:] if report.failed else []
        outcome = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        print("\n@", json.dumps([outcome, report.head_line, *cause]), file=lines)


options = ["-m", "not slow", "--assert=plain", "--tb=native", "--capture=sys", "--rootdir=/work"]
plugins = ["-p", "no:cacheprovider", "-p", "no:faulthandler"]
pytest.main([path, "-qq", *options, *plugins], plugins=[Report()])
