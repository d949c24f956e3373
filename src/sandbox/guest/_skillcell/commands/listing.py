"""Commands that tell what files there are."""

import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from .common import Flags, children, encode, going_on, human, is_real_folder, parse, source, write

_BLOCK = 4096
_HALF_A_YEAR = 31556952 // 2


def _disk_usage(info: os.stat_result) -> int:
    """As on a disk with blocks of 4 KiB."""
    return 0 if stat.S_ISLNK(info.st_mode) else -(-info.st_size // _BLOCK) * _BLOCK


class _Entry(NamedTuple):
    name: str
    path: str
    info: os.stat_result


def _in_order(entries: list[_Entry], flags: Flags) -> list[_Entry]:
    def key(entry: _Entry) -> tuple[int, bytes]:
        ranks = {"S": entry.info.st_size, "t": entry.info.st_mtime_ns}
        return -ranks.get(flags.latest("S", "t"), 0), encode(entry.name)

    return sorted(entries, key=key, reverse="r" in flags)


def _mark(mode: int, flags: Flags) -> str:
    style = flags.latest("F", "p")
    if style and stat.S_ISDIR(mode):
        return "/"
    return "" if style != "F" else "@" if stat.S_ISLNK(mode) else "*" if stat.S_ISREG(mode) and mode & 0o111 else ""


def _details(entry: _Entry, flags: Flags) -> list[str]:
    import pwd

    info, links = entry.info, entry.info.st_nlink
    if stat.S_ISDIR(info.st_mode):
        # Each folder in it links back to it, which the sandbox's file system does not count.
        with suppress(OSError):
            links = 2 + sum(map(is_real_folder, children(entry.path)))
    is_recent = 0 <= time.time() - info.st_mtime < _HALF_A_YEAR
    when = time.strftime("%b %e %H:%M" if is_recent else "%b %e  %Y", time.localtime(info.st_mtime))
    owner, size = pwd.getpwuid(os.getuid()).pw_name, human(info.st_size) if "h" in flags else str(info.st_size)
    return [stat.filemode(info.st_mode), str(links), owner, owner, size, when]


def _show(entries: list[_Entry], flags: Flags, aligned_with: list[_Entry]) -> None:
    rows = [_details(entry, flags) if "l" in flags else [] for entry in entries + aligned_with]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for (name, path, info), row in zip(entries, rows, strict=False):
        mark = _mark(info.st_mode, flags)
        if row and stat.S_ISLNK(info.st_mode):
            is_marked = flags.latest("F", "p") == "F" and os.path.exists(path)
            mark = f" -> {os.readlink(path)}{_mark(os.stat(path).st_mode, flags) if is_marked else ''}"
        write(" ".join([*(cell.rjust(width) for cell, width in zip(row, widths, strict=True)), name + mark]) + "\n")


def ls_(args: list[str]) -> None:
    flags, paths = parse(args, "l a|all A h|human-readable 1 R|recursive d|directory r|reverse S t F p color?")
    files: list[_Entry] = []
    folders: list[_Entry] = []
    for given in paths or ["."]:
        with going_on():
            path = source(given)
            follows = os.path.isdir(path) and not ({"l", "d"} & flags.keys() or flags.latest("F", "p") == "F")
            info = os.stat(path, follow_symlinks=follows)
            (folders if stat.S_ISDIR(info.st_mode) and "d" not in flags else files).append(_Entry(given, path, info))
    _show(_in_order(files, flags), flags, folders)
    gap, folders, hidden = "\n" if files else "", _in_order(folders, flags), flags.latest("a", "A")
    while folders:
        name, path, _ = folders.pop(0)
        with going_on():
            names = [child for child in os.listdir(path) if hidden or not child.startswith(".")]
            places = {child: os.path.join(path, child) for child in names + [".", ".."] * (hidden == "a")}
            entries = _in_order([_Entry(child, place, os.lstat(place)) for child, place in places.items()], flags)
            if len(paths) > 1 or "R" in flags:
                write(f"{gap}{name}:\n")
            if "l" in flags:
                total = sum(_disk_usage(entry.info) for entry in entries)
                write(f"total {human(total) if 'h' in flags else total // 1024}\n")
            _show(entries, flags, [])
            gap = "\n"
            folders[:0] = [
                entry._replace(name=f"{name.rstrip('/')}/{entry.name}")
                for entry in entries
                if "R" in flags and stat.S_ISDIR(entry.info.st_mode) and entry.name not in (".", "..")
            ]


def du_(args: list[str]) -> None:
    flags, paths = parse(args, "s|summarize h|human-readable b|bytes k")
    unit = flags.latest("h", "b", "k")
    seen: set[tuple[int, int]] = set()

    def measure(path: str, is_operand: bool) -> int:
        info = os.lstat(path)
        if (info.st_dev, info.st_ino) in seen:
            return 0
        seen.add((info.st_dev, info.st_ino))
        size, is_folder = info.st_size if "b" in flags else _disk_usage(info), stat.S_ISDIR(info.st_mode)
        size += sum(measure(child, False) for child in children(path)) if is_folder else 0
        if is_operand or (is_folder and "s" not in flags):
            write(f"{human(size) if unit == 'h' else size if unit == 'b' else -(-size // 1024)}\t{path}\n")
        return size

    for given in paths or ["."]:
        with going_on():
            measure(source(given), True)
