"""Commands that make, move and remove files."""

import errno
import os
from collections.abc import Iterator

from .common import going_on, parse, read, source, walk, write


def mkdir_(args: list[str]) -> None:
    flags, paths = parse(args, "p|parents v|verbose m|mode=", 1)
    for path in paths:
        with going_on():
            if "p" in flags:
                os.makedirs(path, exist_ok=True)
            else:
                os.mkdir(path)


def rmdir_(args: list[str]) -> None:
    for path in parse(args, "v|verbose", 1)[1]:
        with going_on():
            os.rmdir(path)


def touch_(args: list[str]) -> None:
    for path in parse(args, "a m", 1)[1]:
        with going_on():
            if not os.path.exists(path):
                open(path, "ab").close()


def chmod_(args: list[str]) -> None:
    """A workspace keeps no modes, and a script needs none to be run."""
    for path in [arg for arg in args if arg not in ("-R", "-v")][1:]:
        with going_on():
            os.stat(source(path))


def rm_(args: list[str]) -> None:
    flags, paths = parse(args, "r|R|recursive f|force v|verbose d|dir")
    if not paths and "f" not in flags:
        raise ValueError("missing operand")
    for path in paths:
        if "f" in flags and not os.path.lexists(path):
            continue
        with going_on():
            if os.path.basename(path.rstrip("/")) in (".", "..") or os.path.abspath(path) in ("/", "/work", "/tmp"):
                raise OSError(errno.EINVAL, "Refusing to remove this folder", path)
            for item in reversed([*walk(path)] if "r" in flags else [path]):
                is_folder = os.path.isdir(item) and not os.path.islink(item)
                (os.rmdir if is_folder and flags.keys() & {"r", "d"} else os.unlink)(item)


def _pairs(paths: list[str], folder: str, exact: bool) -> Iterator[tuple[str, str]]:
    """Each source, with where it goes."""
    if not folder and len(paths) < 2:
        raise ValueError(f"missing destination after {paths[0]}")
    target = folder or paths.pop()
    into = os.path.isdir(target) and not exact
    if not into and (folder or len(paths) > 1):
        raise NotADirectoryError(errno.ENOTDIR, "Not a directory", target)
    for path in paths:
        yield path, os.path.join(target, os.path.basename(path.rstrip("/"))) if into else target


_PLACING = "f|force v|verbose n|no-clobber t|target-directory= T|no-target-directory"


def cp_(args: list[str]) -> None:
    flags, paths = parse(args, f"r|R|a|recursive|archive p L {_PLACING}", 1)
    for given, target in _pairs(paths, flags.last("t"), "T" in flags):
        with going_on():
            top = source(given)
            if os.path.isdir(top) and "r" not in flags:
                raise IsADirectoryError(errno.EISDIR, "Is a directory (give -r to copy it)", given)
            if f"{os.path.realpath(target)}/".startswith(f"{os.path.realpath(top)}/"):
                raise OSError(errno.EINVAL, "Cannot be copied onto or into itself", given)
            for item in [*walk(top)]:
                place = target if item == top else os.path.join(target, os.path.relpath(item, top))
                if os.path.isdir(item):
                    if not os.path.isdir(place):
                        os.mkdir(place)
                elif "n" not in flags or not os.path.exists(place):
                    data = read(item)
                    with open(place, "wb") as file:
                        file.write(data)


def mv_(args: list[str]) -> None:
    flags, paths = parse(args, _PLACING, 1)
    for path, target in _pairs(paths, flags.last("t"), "T" in flags):
        with going_on():
            if target.endswith("/") and not os.path.isdir(path):
                os.stat(target)
            if "n" not in flags or not os.path.exists(target):
                os.replace(path, target)


def tee_(args: list[str]) -> None:
    flags, paths = parse(args, "a|append")
    data = read("-")
    write(data)
    for path in paths:
        with going_on(), open(path, "ab" if "a" in flags else "wb") as file:
            file.write(data)


def mktemp_(args: list[str]) -> None:
    flags, rest = parse(args, "d|directory t q suffix= p=")
    head, marks, tail = (rest[0] if rest else "tmp.XXXXXXXXXX").rpartition("XXX")
    if not marks:
        raise ValueError("the template needs XXX")
    stem = head.rstrip("X")
    count = len(head) - len(stem) + 3
    folder = flags.last("p", "/tmp" if "t" in flags or not rest else "")
    path = os.path.join(folder, stem + os.urandom(count).hex()[:count] + tail + flags.last("suffix"))
    if "d" in flags:
        os.mkdir(path)
    else:
        open(path, "xb").close()
    write(f"{path}\n")
