"""zip and unzip, as Info-ZIP has them, and tar."""

import os
import re
import stat
import sys
import time
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import TYPE_CHECKING

from .characters import matches_wildcard
from .common import Flags, Unsupported, children, complain, going_on, parse, read, source, warn, write, write_lines

if TYPE_CHECKING:
    import tarfile


def _split_excluded(args: list[str]) -> tuple[list[str], list[str]]:
    """`-x` takes every word up to the next flag."""
    rest, excluded, excluding = [], [], False
    for arg in args:
        if arg.startswith("-"):
            excluding = arg in ("-x", "--exclude")
            if excluding:
                continue
        (excluded if excluding else rest).append(arg)
    return rest, excluded


def _among(name: str, patterns: list[str]) -> bool:
    return any(matches_wildcard(name, pattern) for pattern in patterns)


def _open_zip(path: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(BytesIO(read(path)))
    except zipfile.BadZipFile:
        raise ValueError(f"{path} is not a zip archive") from None


def _zipped(path: str, name: str, flags: Flags) -> Iterator[tuple[str, str]]:
    """Each name that a path adds to an archive, with its file."""
    if not os.path.isdir(path):
        yield os.path.basename(name) if "j" in flags else name, path
        return
    name = f"{name.rstrip('/')}/".removeprefix("./").lstrip("/")
    if name and not flags.keys() & {"D", "j"}:
        yield name, path
    for child in children(path) if "r" in flags else ():
        yield from _zipped(child, name + os.path.basename(child), flags)


def _add_to_zip(archive: zipfile.ZipFile, name: str, path: str, level: int) -> str:
    """Return how it was packed. What deflating would not shrink is stored."""
    import zlib

    entry = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
    data = b"" if entry.is_dir() else read(path)
    shrinks = level and not name.endswith(".zip") and len(zlib.compress(data, level)) - 6 < len(data)
    archive.writestr(entry, data, zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED, level)
    return f"deflated {(200 * (len(data) - entry.compress_size) // len(data) + 1) // 2}%" if shrinks else "stored 0%"


def zip_(args: list[str]) -> int:
    args, excluded = _split_excluded(args)
    flags, (archive, *paths) = parse(args, "r|recurse-paths q|quiet j|junk-paths X D u 0 1 2 3 4 5 6 7 8 9", 1)
    if "-" in (archive, *paths) or not paths:
        raise Unsupported("this use of zip")
    archive += "" if "." in os.path.basename(archive) else ".zip"
    excluded = [pattern.removeprefix("./") for pattern in excluded]
    added: dict[str, str] = {}
    for given in paths:
        if not os.path.exists(source(given)):
            if re.search(r"[*?[]", given):
                raise Unsupported(f"the pattern {given}, which the shell did not match,")
            write("" if "q" in flags else f"\tzip warning: name not matched: {given}\n")
            continue
        for name, path in _zipped(source(given), re.sub(r"^(?:\.?/)+", "", given), flags):
            if "j" in flags and _among(name, excluded) != _among(path.removeprefix("./"), excluded):
                raise Unsupported("-j with a pattern for -x that depends on a file's folder")
            is_wanted = not _among(name, excluded) and os.path.abspath(path) != os.path.abspath(archive)
            if is_wanted and not os.path.samefile(added.setdefault(name, path), path):
                complain(f"{added[name]} and {path} would have the same name", 16)
                return 16
    old = _open_zip(archive) if os.path.exists(archive) else None
    kept = {entry.filename: entry for entry in old.infolist()} if old else {}
    for name in kept.keys() & added.keys() if "u" in flags else ():
        # An archive keeps times to two seconds, so within those only the content can tell.
        lead = os.path.getmtime(added[name]) - time.mktime((*kept[name].date_time, 0, 0, -1))
        if lead < 0 or (lead < 2 and old and (name.endswith("/") or old.read(name) == read(added[name]))):
            del added[name]
    if not added:
        warn("nothing to do")
        return 12
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as new:
        # An entry that is there already keeps its place: an EPUB's `mimetype` must stay first.
        for name in kept | added:
            if name in added:
                how = _add_to_zip(new, name, added[name], int(flags.latest(*"0123456789") or 6))
                write("" if "q" in flags else f"{'updating' if name in kept else '  adding'}: {name} ({how})\n")
            elif old:
                new.writestr(kept[name], old.read(name))
    with open(archive, "wb") as file:
        file.write(buffer.getvalue())
    return 0


def _list_zip(entries: list[zipfile.ZipInfo], is_bare: bool) -> None:
    rows = ["{:>9}  {}-{:02}-{:02} {:02}:{:02}   {}".format(e.file_size, *e.date_time[:5], e.filename) for e in entries]
    head = ["  Length      Date    Time    Name", "---------  ---------- -----   ----"]
    total = f"{sum(entry.file_size for entry in entries):>9}{'':21}{len(entries)} file{'s' * (len(entries) != 1)}"
    write_lines(rows if is_bare else [*head, *rows, f"---------{'':21}-------", total])


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, flags: Flags) -> None:
    # Nothing lands outside the folder.
    names = [name for name in entry.filename.split("/") if name not in ("", ".", "..")]
    target = os.path.join(flags.last("d"), *(names[-1:] if "j" in flags else names))
    mode = entry.external_attr >> 16
    if stat.S_ISLNK(mode):
        raise Unsupported(f"the link {entry.filename}")
    if entry.is_dir():
        if names and "j" not in flags and not os.path.isdir(target):
            os.makedirs(target)
            write("" if "q" in flags else f"   creating: {target}/\n")
        return
    if os.path.lexists(target) and ("n" in flags or "o" not in flags):
        if "n" not in flags:
            complain(f"{target} exists, and was kept (give -o to replace it)")
        return
    data = archive.read(entry)
    os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
    if os.path.lexists(target):
        os.unlink(target)
    with open(target, "wb") as file:
        file.write(data)
    os.chmod(target, mode & 0o777 or 0o644)
    os.utime(target, (when := time.mktime((*entry.date_time, 0, 0, -1)), when))
    write("" if "q" in flags else f"{'  inflating' if entry.compress_type else ' extracting'}: {target:<22}  \n")


def unzip_(args: list[str]) -> int:
    args, excluded = _split_excluded(args)
    flags, (given, *wanted) = parse(args, "o n q l p t j d=", 1)
    if len(flags.keys() & {"l", "p", "t"}) > 1 or (not os.path.exists(source(given)) and re.search("[*?]", given)):
        raise Unsupported("this use of unzip")
    path = given if os.path.isfile(source(given)) or not os.path.exists(f"{given}.zip") else f"{given}.zip"
    try:
        archive = _open_zip(path)
    except (OSError, ValueError) as error:
        complain(error, 9)
        return 9
    names = archive.namelist()
    chosen = {name for name in names if (not wanted or _among(name, wanted)) and not _among(name, excluded)}
    entries = [entry for entry in archive.infolist() if entry.filename in chosen]
    write("" if flags.keys() & {"q", "p"} else f"Archive:  {path}\n")
    if "l" in flags:
        _list_zip(entries, len(flags.get("q", [])) > 1)
        return 0 if entries else 11
    if "d" in flags and not flags.keys() & {"p", "t"} and not os.path.isdir(flags.last("d")):
        os.makedirs(flags.last("d"))
    try:
        for entry in entries:
            if flags.keys() & {"p", "t"}:
                data = archive.read(entry)
                write(data if "p" in flags else "" if "q" in flags else f"    testing: {entry.filename:<22}   OK\n")
            else:
                _extract(archive, entry, flags)
    except (zipfile.BadZipFile, RuntimeError) as error:
        complain(f"{path}: {error}", 2)
        return 2
    if unmatched := [pattern for pattern in wanted if not any(matches_wildcard(name, pattern) for name in names)]:
        warn(f"{path} holds nothing that matches {' '.join(unmatched)}")
    elif "t" in flags and len(flags.get("q", [])) < 2:
        tested = f"{path} for the {len(entries)} file{'s' * (len(entries) != 1)} tested"
        write(f"No errors detected in {tested if wanted or excluded else f'compressed data of {path}'}.\n")
    return 11 if unmatched or not entries else 0


_TAR = "c|create x|extract t|list z|gzip j J v|verbose p f|file= C|directory= exclude="


def _is_excluded(name: str, flags: Flags) -> bool:
    """A pattern may match from the start of any name of the path to the end of any."""
    parts = name.split("/")
    runs = ("/".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
    return any(_among(run, flags.get("exclude", [])) for run in runs)


def _describe(entry: tarfile.TarInfo, is_long: bool) -> str:
    name = entry.name + "/" * entry.isdir()
    if not is_long:
        return name
    kind = "d" if entry.isdir() else "l" if entry.issym() else "h" if entry.islnk() else "-"
    owner = f"{entry.uname or entry.uid}/{entry.gname or entry.gid}"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.mtime))
    link = f" -> {entry.linkname}" if entry.issym() else f" link to {entry.linkname}" if entry.islnk() else ""
    return f"{kind}{stat.filemode(entry.mode)[1:]} {owner} {entry.size:>{max(18 - len(owner), 0)}} {when} {name}{link}"


def _create_tar(path: str, items: list[str], flags: Flags) -> None:
    import tarfile

    def add(place: str, name: str) -> None:
        if _is_excluded(name, flags) or os.path.abspath(place) == os.path.abspath(path):
            return
        with going_on():
            entry = archive.gettarinfo(place, re.sub(r"^(?:.*/)?\.\.(?:/|$)", "", name).strip("/") or ".")
            archive.addfile(entry, BytesIO(read(place)) if entry.isreg() else None)
            if "v" in flags:
                shown = _describe(entry, True) if len(flags["v"]) > 1 else name.rstrip("/") + "/" * entry.isdir()
                print(shown, file=sys.stderr if path == "-" else sys.stdout, flush=True)
            for child in children(place) if entry.isdir() else ():
                add(child, os.path.join(name, os.path.basename(child)))

    if not items:
        raise ValueError("missing operand")
    os.stat(source(flags.last("C", ".")))
    kind = {"z": "gz", "j": "bz2", "J": "xz", "": ""}[flags.latest("z", "j", "J")]
    buffer = BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{kind}", format=tarfile.GNU_FORMAT) as archive:  # pyright: ignore
        for item in items:
            add(source(os.path.join(flags.last("C"), item)), item)
    with open("/dev/stdout" if path == "-" else path, "wb") as file:
        file.write(buffer.getvalue())


def _read_tar(path: str, items: list[str], flags: Flags) -> None:
    import tarfile

    def is_in(entry: tarfile.TarInfo, item: str) -> bool:
        return f"{entry.name}/".startswith(f"{item.rstrip('/')}/")

    def safe(entry: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
        return tarfile.data_filter(entry, folder).replace(mode=entry.mode & (0o777 if "p" in flags else 0o755))

    with tarfile.open(fileobj=BytesIO(read(path))) as archive:
        named = [entry for entry in archive if not items or any(is_in(entry, item) for item in items)]
        entries = [entry for entry in named if not _is_excluded(entry.name, flags)]
        if "x" in flags:
            os.stat(flags.last("C", "."))
            archive.extractall(flags.last("C", "."), entries, filter=safe)
        detail = len(flags.get("v", [])) + ("t" in flags)
        write_lines(_describe(entry, detail > 1) for entry in entries if detail)
    for item in items:
        if not any(is_in(entry, item) for entry in named):
            complain(f"{item}: Not found in archive")


def tar_(args: list[str]) -> None:
    import tarfile

    if args and not args[0].startswith("-"):
        # In the old style, the values of the letters follow in their order.
        letters, *rest = args
        args = [word for one in letters for word in [f"-{one}", *([rest.pop(0)] if one in "fC" and rest else [])]]
        args += rest
    flags, items = parse(args, _TAR)
    leading = parse(args, _TAR, flags_first=True)[0]
    if len(flags.get("C", [])) > 1 or any(flags.get(flag) != leading.get(flag) for flag in ("C", "exclude")):
        raise Unsupported("a second -C, or -C or --exclude after a file's name,")
    if len(flags.keys() & {"c", "x", "t"}) != 1 or len(flags.keys() & {"z", "j", "J"}) > 1:
        raise ValueError("give one of -c, -x and -t, and at most one way to compress")
    path = flags.last("f", "-")
    try:
        (_create_tar if "c" in flags else _read_tar)(path, items, flags)
    except (tarfile.TarError, EOFError) as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from None
