"""Review Python source without running it."""

import argparse
import ast
import json
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bugs import check_bugs
from names import Names
from rules import RULES, check

SEVERITIES = ["high", "medium", "low"]


def sources(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in path.iterdir():
        wanted = child.name not in ("venv", "node_modules") if child.is_dir() else child.suffix.lower() == ".py"
        if wanted and not child.name.startswith(".") and not child.is_symlink():
            yield from sources(child)


def review(file: str, max_complexity: int) -> list[dict[str, Any]]:
    try:
        names = Names(ast.parse(Path(file).read_bytes()))
        found = list(names.check())
        for node, _ in names.nodes:
            if not isinstance(node, ast.Name | ast.Constant | ast.arg):  # Most nodes, and no pattern starts at one.
                found += [(node, rule) for rule in check(node, max_complexity)]
                found += check_bugs(node)
        broken = [(getattr(node, "lineno", 1), rule) for node, rule in found]
    except (SyntaxError, ValueError) as error:
        broken = [(getattr(error, "lineno", None) or 1, "syntax-error")]
    return [
        {"file": file, "line": line, "severity": RULES[rule][0], "rule": rule, "message": RULES[rule][1]}
        for line, rule in sorted(set(broken))
    ]


def markdown(files: int, counts: dict[str, int], findings: list[dict[str, Any]]) -> str:
    tally = ", ".join(f"{count} {severity}" for severity, count in counts.items())
    lines = ["# Code review", "", f"Files: {files}. Findings: {tally}."]
    for severity in filter(counts.get, SEVERITIES):
        lines += ["", f"## {severity.capitalize()}", ""]
        for found in findings:
            if found["severity"] == severity:
                file = re.sub(r"[`\r\n]", "?", found["file"])  # A file's name must not end the code span.
                lines.append(f"- `{file}:{found['line']}` {found['rule']}: {found['message']}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--max-complexity", type=int, default=10)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--fail-on", choices=SEVERITIES)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The parser's own warnings about the code under review.
    try:
        files = sorted({file.as_posix() for path in options.paths for file in sources(path)})
        findings = [finding for file in files for finding in review(file, options.max_complexity)]
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")
    if not files:
        sys.exit("error: the paths hold no .py file")
    findings.sort(key=lambda finding: SEVERITIES.index(finding["severity"]))
    counts = {severity: sum(finding["severity"] == severity for finding in findings) for severity in SEVERITIES}
    report = {"files": len(files), "counts": counts, "findings": findings}
    print(json.dumps(report) if options.json else markdown(**report))
    if options.fail_on and any(counts[severity] for severity in SEVERITIES[: SEVERITIES.index(options.fail_on) + 1]):
        sys.exit(1)


if __name__ == "__main__":
    main()
