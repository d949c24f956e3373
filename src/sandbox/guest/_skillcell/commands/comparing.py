"""diff. Of the shortest ways to turn one file into the other, it picks as GNU's does."""

import os
import time
from collections.abc import Iterator
from io import BytesIO

from .common import Unsupported, at_most, last_name, parse, read, source, status_of, write

type Lines = list[bytes]
# From and to in the old file, then in the new one.
type Change = tuple[int, int, int, int]

_CONTEXT = 3


def _middle(old: Lines, new: Lines) -> tuple[int, int]:
    """A point halfway along a shortest edit, found from both ends at once (Myers, 1986)."""
    width, height = len(old), len(new)
    delta = width - height
    # How far in `old` each search has come, on each diagonal.
    ahead, behind = {0: 0}, {delta: width}

    def diagonals(centre: int, cost: int) -> range:
        high, low = centre + cost, centre - cost
        return range(high if high <= width else width - (high - width) % 2, max(low, -height) - 1, -2)

    for cost in range(1, width + height + 1):
        for diagonal in diagonals(0, cost):
            x = max(ahead.get(diagonal - 1, -2) + 1, ahead.get(diagonal + 1, -1))
            while x < width and x - diagonal < height and old[x] == new[x - diagonal]:
                x += 1
            ahead[diagonal] = x
            if delta % 2 and behind.get(diagonal, x + 1) <= x:
                return x, x - diagonal
        for diagonal in diagonals(delta, cost):
            x = min(behind.get(diagonal - 1, width + 1), behind.get(diagonal + 1, width + 2) - 1)
            while x > 0 and x - diagonal > 0 and old[x - 1] == new[x - diagonal - 1]:
                x -= 1
            behind[diagonal] = x
            if not delta % 2 and ahead.get(diagonal, x - 1) >= x:
                return x, x - diagonal
    raise AssertionError("The two searches always meet.")


def _shared_ends(old: Lines, new: Lines, margin: int = 0) -> tuple[int, int]:
    """How many lines both start with, and how many both end with, each less the margin."""

    def shared(left: Lines, right: Lines) -> int:
        pairs = enumerate(zip(left, right, strict=False))
        return max(next((at for at, (a, b) in pairs if a != b), min(len(left), len(right))) - margin, 0)

    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def _changed(old: Lines, new: Lines) -> tuple[list[bool], list[bool]]:
    head, tail = _shared_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    left, right = [True] * len(old), [True] * len(new)
    if old and new:
        x, y = _middle(old, new)
        before, after = _changed(old[:x], new[:y]), _changed(old[x:], new[y:])
        left, right = before[0] + after[0], before[1] + after[1]
    return [False] * head + left + [False] * tail, [False] * head + right + [False] * tail


def _slide(lines: Lines, changed: list[bool], other: list[bool]) -> None:
    """Move each run of changes so that it joins its neighbours, then as far down as it goes or faces a change."""
    # A gap is named by the number of unchanged lines before it.
    kept = [-1, *(at for at, is_changed in enumerate(other) if not is_changed), len(other)]
    facing = {gap for gap in range(len(kept) - 1) if kept[gap + 1] - kept[gap] > 1}
    start = end = gap = 0

    def move(step: int) -> None:
        nonlocal start, end, gap
        changed[start if step > 0 else end - 1], changed[end if step > 0 else start - 1] = False, True
        start, end, gap = start + step, end + step, gap + step

    def grow() -> None:
        nonlocal start, end
        while start > 0 and changed[start - 1]:
            start -= 1
        while end < len(lines) and changed[end]:
            end += 1

    while end < len(lines):
        if not changed[end]:
            end, gap = end + 1, gap + 1
            continue
        start, length, best = end, 0, None
        grow()
        while length != end - start:
            length = end - start
            while start > 0 and lines[start - 1] == lines[end - 1]:
                move(-1)
                grow()
            best = end if gap in facing else None
            while end < len(lines) and lines[start] == lines[end]:
                move(1)
                grow()
                best = end if gap in facing else best
        while best is not None and end > best:
            move(-1)


def _changes(old: Lines, new: Lines, margin: int) -> Iterator[Change]:
    head, tail = _shared_ends(old, new, margin)
    sides = old[head : len(old) - tail], new[head : len(new) - tail]
    # A line that the other file lacks is changed for certain, and the search is quicker without it.
    shared = {*sides[0]} & {*sides[1]}
    found = map(iter, _changed(*([line for line in side if line in shared] for side in sides)))
    left, right = (
        [line not in shared or next(marks) for line in side] for side, marks in zip(sides, found, strict=True)
    )
    _slide(sides[0], left, right)
    _slide(sides[1], right, left)
    left, right, x, y = [*left, False], [*right, False], 0, 0
    while x < len(left):
        to_x, to_y = left.index(False, x), right.index(False, y)
        if (to_x, to_y) != (x, y):
            yield head + x, head + to_x, head + y, head + to_y
        x, y = to_x + 1, to_y + 1


def _show(mark: bytes, lines: Lines) -> None:
    for line in lines:
        write(mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n"))


def _show_normal(old: Lines, new: Lines) -> None:
    for a, b, c, d in _changes(old, new, 0):
        left, right = (f"{start + 1},{end}" if end - start > 1 else end for start, end in ((a, b), (c, d)))
        write(f"{left}{'a' if a == b else 'd' if c == d else 'c'}{right}\n")
        _show(b"< ", old[a:b])
        write("---\n" if a < b and c < d else "")
        _show(b"> ", new[c:d])


def _show_unified(old: Lines, new: Lines) -> None:
    hunks: list[list[Change]] = []
    for change in _changes(old, new, _CONTEXT):
        if not hunks or change[0] - hunks[-1][-1][1] > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    for hunk in hunks:
        before, after = min(hunk[0][0], _CONTEXT), min(len(old) - hunk[-1][1], _CONTEXT)
        spans = [(hunk[0][side] - before, hunk[-1][side + 1] + after) for side in (0, 2)]
        left, right = (end if end - start == 1 else f"{start + (end > start)},{end - start}" for start, end in spans)
        write(f"@@ -{left} +{right} @@\n")
        at = spans[0][0]
        for a, b, c, d in hunk:
            _show(b" ", old[at:a])
            _show(b"-", old[a:b])
            _show(b"+", new[c:d])
            at = b
        _show(b" ", old[at : spans[0][1]])


def _heading(path: str) -> str:
    seconds, fraction = divmod(status_of(path).st_mtime_ns, 10**9)
    shown = f'"{path}"' if " " in path else path
    return f"{shown}\t{time.strftime(f'%Y-%m-%d %H:%M:%S.{fraction:09} %z', time.localtime(seconds))}\n"


def diff_(args: list[str]) -> int:
    flags, given = parse(args, "u|unified q|brief", 2)
    folders = [os.path.isdir(source(path)) for path in at_most(2, given)]
    if all(folders):
        raise Unsupported("comparing folders")
    paths = [os.path.join(given[at], last_name(given[1 - at])) if folders[at] else given[at] for at in (0, 1)]
    old, new = (read(path) for path in paths)
    if old == new or paths[0] == paths[1]:
        return 0
    if "q" in flags or b"\0" in old[:4096] or b"\0" in new[:4096]:
        write(f"{'Files' if 'q' in flags else 'Binary files'} {paths[0]} and {paths[1]} differ\n")
        return 1
    if "u" in flags:
        write(f"--- {_heading(paths[0])}+++ {_heading(paths[1])}")
    (_show_unified if "u" in flags else _show_normal)(BytesIO(old).readlines(), BytesIO(new).readlines())
    return 1
