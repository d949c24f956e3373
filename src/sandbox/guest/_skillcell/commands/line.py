"""A line that Python has given to a shell, and that `programs.read_line` has passed."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from typing import NoReturn

from ..programs import PART_OF_WORD, Step, read_line, unquoted
from .characters import matches_wildcard


def _expand(word: str) -> list[str]:
    """The files that a word's wildcards match, or else the word."""

    def escaped(part: re.Match[str]) -> str:
        return re.sub(r"[^/.\w]", r"\\\g<0>", unquoted(part[0])) if part[1] else part[0]

    if not any(part[0] in "*?[" for part in PART_OF_WORD.finditer(word)):
        return [unquoted(word)]
    paths = [""]
    for segment in PART_OF_WORD.sub(escaped, word).split("/"):
        if segment in ("", ".", ".."):
            paths = [f"{path}{segment}/" for path in paths]
            continue
        paths = [
            f"{path}{name}/"
            for path in paths
            for name in (os.listdir(path or ".") if os.path.isdir(path or ".") else ())
            if matches_wildcard(name, segment) and (segment.startswith(".") or not name.startswith("."))
        ]
    return sorted(path[:-1] for path in paths if os.path.lexists(path[:-1])) or [unquoted(word)]


def _run(step: Step, streams: list[int]) -> int:
    words = [text for word in step.words for text in _expand(word)]
    with ExitStack() as files:
        for operator, target in step.redirections:
            stream = 0 if operator == "<" else 2 if operator.startswith("2") else 1
            if "&" in operator:
                streams[stream] = streams[int(operator[-1])]
                continue
            mode = "rb" if operator == "<" else "ab" if operator.endswith(">>") else "wb"
            try:
                streams[stream] = files.enter_context(open(unquoted(target), mode)).fileno()
            except OSError as error:
                os.write(streams[2], os.fsencode(f"sh: {error.filename}: {error.strerror}\n"))
                return 2
        code = subprocess.call(words, stdin=streams[0], stdout=streams[1], stderr=streams[2])
    return 128 - code if code < 0 else code


def main() -> NoReturn:
    steps = read_line(sys.argv[1]) or []
    status, is_skipped, source = 0, False, 0
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if step.joint != "|":
            is_skipped = step.joint == ("&&" if status else "||")
        if is_skipped:
            continue
        # A pipe here holds all that is written to it, so the steps can run one after another.
        piped, sink = os.pipe() if following and following.joint == "|" else (0, 1)
        status = _run(step, [source, sink, 2])
        for end in {source, sink} - {0, 1}:
            os.close(end)
        source = piped
    sys.exit(status)
