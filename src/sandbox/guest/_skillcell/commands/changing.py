"""Commands that make, move and remove files."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterator

from .common import (
    Flags,
    Unsupported,
    at_most,
    children,
    complain,
    going_on,
    is_real_folder,
    last_name,
    parse,
    quoted,
    read,
    source,
    warn,
    write,
)


def _umask() -> int:
    os.umask(mask := os.umask(0))
    return mask


def _tell(flags: Flags, text: str) -> None:
    write(f"{text}\n" if "v" in flags else "")


def _changed_mode(spec: str, mode: int, is_folder: bool) -> int:
    """Apply a mode such as `644` or `u+x,go-w`."""
    if re.fullmatch("0*[0-7]{1,3}", spec):
        return int(spec, 8)
    for clause in spec.split(","):
        if not (found := re.fullmatch("([ugoa]*)((?:[-+=](?:[ugo]|[rwxX]*))+)", clause)):
            raise Unsupported(f"the mode {spec!r}")
        whom = sum({"u": 0o700, "g": 0o70, "o": 0o7}[letter] for letter in {*found[1].replace("a", "ugo")})
        for sign, letters in re.findall("([-+=])([^-+=]*)", found[2]):
            letters = letters.replace("X", "x" if is_folder or mode & 0o111 else "")
            values = {"r": 4, "w": 2, "x": 1, "u": mode >> 6 & 7, "g": mode >> 3 & 7, "o": mode & 7}
            bits = sum(values[letter] for letter in {*letters}) * 0o111 & (whom or ~_umask())
            mode = mode | bits if sign == "+" else mode & ~bits if sign == "-" else mode & ~(whom or 0o777) | bits
    return mode


def mkdir_(args: list[str]) -> None:
    flags, paths = parse(args, "p|parents v|verbose m|mode=", 1)
    mode = _changed_mode(flags.last("m"), 0o777, True) if "m" in flags else None
    for path in paths:
        with going_on():
            above = [path[: found.start()] for found in re.finditer("(?<=[^/])/+(?=[^/])", path)]
            for folder in [*above, path] if "p" in flags else [path]:
                if "p" not in flags or not os.path.isdir(folder):
                    os.mkdir(folder)
                    _tell(flags, f"mkdir: created directory {quoted(folder)}")
                    if mode is not None and folder == path:
                        os.chmod(path, mode)


def rmdir_(args: list[str]) -> None:
    flags, paths = parse(args, "v|verbose", 1)
    for path in paths:
        with going_on():
            _tell(flags, f"rmdir: removing directory, {quoted(path)}")
            os.rmdir(path)


def touch_(args: list[str]) -> None:
    flags, paths = parse(args, "a m", 1)
    if "-" in paths:
        raise Unsupported("touching stdout")
    for path in paths:
        with going_on():
            if not os.path.exists(path):
                open(path, "ab").close()
            info, now = os.stat(path), time.time_ns()
            only = "".join(flags)
            os.utime(path, ns=(info.st_atime_ns if only == "m" else now, info.st_mtime_ns if only == "a" else now))


def chmod_(args: list[str]) -> None:
    # A mode such as `-x` looks like an option.
    dashed = [arg for arg in args if re.match("-[rwxXugoa]", arg)]
    flags, paths = parse([arg for arg in args if arg not in dashed], "R|recursive v|verbose", 1 if dashed else 2)
    spec = ",".join(dashed) or paths.pop(0)
    _changed_mode(spec, 0, False)

    def change(path: str) -> None:
        with going_on():
            old, is_folder = stat.S_IMODE(os.stat(path).st_mode), os.path.isdir(path)
            os.chmod(path, new := _changed_mode(spec, old, is_folder))
            before, after = (f"{mode:04o} ({stat.filemode(mode)[1:]})" for mode in (old, new))
            outcome = f"retained as {after}" if old == new else f"changed from {before} to {after}"
            _tell(flags, f"mode of {quoted(path)} {outcome}")
            if dashed and new & ~_changed_mode(re.sub("(^|,)-", r"\1a-", spec), old, is_folder):
                complain(f"{path}: the umask kept some of the permissions")
            for child in children(path) if is_folder and "R" in flags else ():
                if not os.path.islink(child):
                    change(child)

    for path in paths:
        # A skill's files cannot change, and its scripts need no mode to be run.
        if not os.path.abspath(source(path)).startswith(("/skills/", "/plugins/")) or not os.path.exists(source(path)):
            change(path)


def rm_(args: list[str]) -> None:
    flags, paths = parse(args, "r|R|recursive f|force v|verbose d|dir")
    if not paths and "f" not in flags:
        raise ValueError("missing operand")

    def remove(path: str) -> None:
        with going_on():
            is_folder = is_real_folder(path) and bool(flags.keys() & {"r", "d"})
            for child in children(path) if is_folder and "r" in flags else ():
                remove(child)
            (os.rmdir if is_folder else os.unlink)(path)
            _tell(flags, f"removed {'directory ' * is_folder}{quoted(path)}")

    for path in paths:
        if "f" in flags and not os.path.lexists(path):
            continue
        if path and (last_name(path) in (".", "..") or os.path.abspath(path) in ("/", "/work", "/tmp")):
            complain(f"{path}: Refusing to remove this folder")
        else:
            remove(path)


def _pairs(paths: list[str], flags: Flags) -> Iterator[tuple[str, str]]:
    """Each source, with where it goes."""
    if len(flags.get("t", [])) + ("T" in flags) > 1:
        raise ValueError("give only one -t or -T")
    if "t" not in flags and len(paths) < 2:
        raise ValueError(f"missing destination after {paths[0]}")
    target = flags.last("t") if "t" in flags else paths.pop()
    into = os.path.isdir(target) and "T" not in flags
    if not into and ("t" in flags or len(paths) > 1):
        raise NotADirectoryError(errno.ENOTDIR, "Not a directory", target)
    for path in paths:
        name = "." if last_name(path) == ".." else last_name(path).lstrip("/")
        yield path, f"{target.rstrip('/')}/{name}" if into else target


def _refuse_overlap(path: str, target: str, placed: set[str], is_folder: bool) -> None:
    """`placed` holds what this command has put in place already, which no later source may replace."""
    if not is_folder and target in placed:
        raise OSError(errno.EEXIST, f"Will not overwrite what was just put there with {path}", target)
    if f"{os.path.realpath(target)}/".startswith(f"{os.path.realpath(path)}/") and not os.path.islink(target):
        raise OSError(errno.EINVAL, "Cannot be put onto or into itself", path)
    if os.path.lexists(target) and is_real_folder(target) != is_folder:
        raise OSError(errno.EEXIST, "A file and a folder cannot replace one another", target)


def _copy(path: str, target: str, flags: Flags, *, follows: bool) -> None:
    info = os.stat(path, follow_symlinks=follows)
    is_folder, is_new = stat.S_ISDIR(info.st_mode), not os.path.lexists(target)
    mode = stat.S_IMODE(info.st_mode) & 0o777
    # A skill's files are read-only only because of where they are.
    mode |= 0o200 if os.path.abspath(path).startswith(("/skills/", "/plugins/")) else 0
    if not is_folder and not is_new and "n" in flags:
        return
    if target.endswith("/") and os.path.isfile(target.rstrip("/")):
        os.stat(target)
    if not is_new and os.path.isdir(target) != is_folder:
        raise OSError(errno.EEXIST, "A file and a folder cannot replace one another", target)
    if is_new or not is_folder:
        _tell(flags, f"{quoted(path)} -> {quoted(target)}")
    if stat.S_ISLNK(info.st_mode):
        if not is_new:
            os.unlink(target)
        os.symlink(os.readlink(path), target)
        return
    if is_folder:
        if is_new:
            os.mkdir(target)
        for child in children(path):
            with going_on():
                _copy(child, os.path.join(target, last_name(child)), flags, follows=follows)
    else:
        data = read(os.path.join(".", path))
        if not is_new and "f" in flags and not os.access(target, os.W_OK):
            os.unlink(target)
            is_new = True
        with open(target, "wb") as file:
            file.write(data)
    if flags.keys() & {"p", "a"}:
        os.chmod(target, mode)
        os.utime(target, ns=(info.st_atime_ns, info.st_mtime_ns))
    elif is_new:
        os.chmod(target, mode & ~_umask())


_PLACING = "f|force v|verbose n|no-clobber t|target-directory= T|no-target-directory"


def cp_(args: list[str]) -> None:
    flags, paths = parse(args, f"r|R|recursive a|archive p L {_PLACING}", 1)
    is_recursive = bool(flags.keys() & {"r", "a"})
    follows = not is_recursive or flags.latest("a", "L") == "L"
    placed: set[str] = set()
    copied: set[tuple[str, str]] = set()
    for given, target in _pairs(paths, flags):
        with going_on():
            path = source(given)
            is_folder = stat.S_ISDIR(os.stat(path, follow_symlinks=follows).st_mode)
            if is_folder and not is_recursive:
                raise IsADirectoryError(errno.EISDIR, "Is a directory (give -r to copy it)", given)
            if (os.path.abspath(path), target) in copied:
                warn(f"warning: {given} is named more than once")
            elif is_folder or "n" not in flags or not os.path.lexists(target):
                copied.add((os.path.abspath(path), target))
                if os.path.exists(target) and os.path.exists(path) and os.path.samefile(path, target):
                    raise OSError(errno.EINVAL, f"Is the same file as {target}", given)
                _refuse_overlap(path, target, placed, is_folder)
                _copy(path, target, flags, follows=follows)
                placed.add(target)


def mv_(args: list[str]) -> None:
    flags, paths = parse(args, _PLACING, 1)
    placed: set[str] = set()
    for path, target in _pairs(paths, flags):
        with going_on():
            is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
            if target.endswith("/") and not is_folder:
                os.stat(target)
            if flags.latest("f", "n") != "n" or not os.path.lexists(target):
                _refuse_overlap(path, target, placed, is_folder)
                os.replace(path, target)
                placed.add(target)
                _tell(flags, f"renamed {quoted(path)} -> {quoted(target)}")


def tee_(args: list[str]) -> None:
    flags, paths = parse(args, "a|append")
    data = read("-")
    write(data)
    sys.stdout.flush()
    for path in paths:
        with going_on(), open(path, "ab" if "a" in flags else "wb") as file:
            file.write(data)


def mktemp_(args: list[str]) -> None:
    flags, rest = parse(args, "d|directory t q suffix= p=")
    found = re.fullmatch("(?s)(.*?)(XXX+)([^X/]*)", at_most(1, rest)[0] if rest else "tmp.XXXXXXXXXX")
    if not found or (found[3] and "suffix" in flags) or "/" in flags.last("suffix"):
        raise ValueError("the template needs XXX in its last name, and only one suffix")
    if ("t" in flags and "/" in found[1]) or ("p" in flags and found[1].startswith("/")):
        raise ValueError("with -t or -p, the template cannot name the folder")
    usual = os.environ.get("TMPDIR")
    folder = (usual if "t" in flags else "") or flags.last("p") or usual or "/tmp"
    name = found[1] + os.urandom(len(found[2])).hex()[: len(found[2])] + found[3] + flags.last("suffix")
    path = os.path.join(folder, name) if flags.keys() & {"t", "p"} or not rest else name
    if "d" in flags:
        os.mkdir(path, 0o700)
    else:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    write(f"{path}\n")
