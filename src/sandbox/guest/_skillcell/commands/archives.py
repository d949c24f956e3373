"""zip, unzip and tar."""

import os
import sys
import zipfile
from fnmatch import fnmatchcase
from io import BytesIO

from .common import Unsupported, complain, parse, read, source, walk, write, write_lines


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
    return any(fnmatchcase(name, pattern.removeprefix("./")) for pattern in patterns)


def _open_zip(path: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(BytesIO(read(path)))
    except zipfile.BadZipFile:
        raise ValueError(f"{path} is not a zip archive") from None


def zip_(args: list[str]) -> int:
    args, excluded = _split_excluded(args)
    flags, (archive, *paths) = parse(args, "r|recurse-paths q|quiet j|junk-paths X D u 0 1 2 3 4 5 6 7 8 9", 2)
    archive += "" if "." in os.path.basename(archive) else ".zip"
    added: dict[str, str] = {}
    for given in paths:
        top = source(given)
        if not os.path.exists(top):
            complain(f"{given}: No such file or directory")
            continue
        for path in walk(top) if "r" in flags else [top]:
            name = (
                os.path.basename(path) if "j" in flags else os.path.normpath(given + "/" + path[len(top) :]).lstrip("/")
            )
            if os.path.isdir(path):
                name = "" if flags.keys() & {"D", "j"} or name == "." else f"{name}/"
            if name and not _among(name, excluded) and os.path.abspath(path) != os.path.abspath(archive):
                added[name] = path
    if not added:
        complain("nothing to do")
        return 12
    method = zipfile.ZIP_STORED if "0" in flags else zipfile.ZIP_DEFLATED
    old = _open_zip(archive) if os.path.exists(archive) else None
    kept = {entry.filename: entry for entry in old.infolist()} if old else {}
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", method, strict_timestamps=False) as new:
        # An entry that is there already keeps its place: an EPUB's `mimetype` must stay first.
        for name in kept | added:
            if name in added:
                new.write(added[name], name)
                write("" if "q" in flags else f"{'updating' if name in kept else '  adding'}: {name}\n")
            elif old:
                new.writestr(kept[name], old.read(name))
    with open(archive, "wb") as file:
        file.write(buffer.getvalue())
    return 0


def unzip_(args: list[str]) -> int:
    args, excluded = _split_excluded(args)
    flags, (path, *wanted) = parse(args, "o n q l p t j d=", 1)
    archive = _open_zip(path if os.path.exists(source(path)) or not os.path.exists(f"{path}.zip") else f"{path}.zip")
    entries = [
        entry
        for entry in archive.infolist()
        if (not wanted or _among(entry.filename, wanted) or entry.filename in wanted)
        and not _among(entry.filename, excluded)
    ]
    if wanted and not entries:
        complain(f"{path} holds nothing that matches {' '.join(wanted)}")
        return 11
    if "l" in flags:
        write_lines([f"Archive:  {path}", "  Length  Name", *(f"{e.file_size:>8}  {e.filename}" for e in entries)])
        return 0
    folder = flags.last("d", ".")
    try:
        for entry in entries:
            if flags.keys() & {"p", "t"}:
                data = archive.read(entry)
                write(data if "p" in flags else "" if "q" in flags else f"  testing: {entry.filename}  OK\n")
                continue
            if "j" in flags and not (name := os.path.basename(entry.filename)):
                continue
            entry.filename = name if "j" in flags else entry.filename  # pyright: ignore[reportPossiblyUnboundVariable]
            # As `extract` does, so that nothing lands outside the folder.
            target = os.path.join(folder, *(part for part in entry.filename.split("/") if part not in ("", ".", "..")))
            if os.path.isfile(target) and "o" not in flags:
                if "n" not in flags:
                    complain(f"{target} exists, and was kept (give -o to replace it)")
                continue
            archive.extract(entry, folder)
            write("" if "q" in flags or entry.is_dir() else f"  inflating: {os.path.normpath(target)}\n")
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise ValueError(f"{path}: {error}") from None
    return 0


def tar_(args: list[str]) -> None:
    import tarfile

    if args and not args[0].startswith("-"):
        args[0] = f"-{args[0]}"
    flags, paths = parse(args, "c|create x|extract t|list z|gzip j J v|verbose p f|file= C|directory= exclude=")
    path, folder = flags.last("f", "-"), flags.last("C", ".")

    def keep(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if any(
            _among(name, flags.get("exclude", [])) for name in (entry.name.removeprefix("./"), *entry.name.split("/"))
        ):
            return None
        if "v" in flags or "t" in flags:
            print(entry.name + "/" * entry.isdir(), file=sys.stderr if "c" in flags and path == "-" else sys.stdout)
        return entry

    try:
        if "c" in flags:
            if not paths:
                raise ValueError("missing operand")
            kind = next((kind for flag, kind in {"z": "gz", "j": "bz2", "J": "xz"}.items() if flag in flags), "")
            buffer = BytesIO()
            with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:  # pyright: ignore
                for item in paths:
                    archive.add(source(os.path.join(folder, item)), item, filter=keep)
            with open("/dev/stdout" if path == "-" else path, "wb") as file:
                file.write(buffer.getvalue())
        elif flags.keys() & {"x", "t"}:
            with tarfile.open(fileobj=BytesIO(read(path))) as archive:
                wanted = [f"{item.rstrip('/')}/" for item in paths] or [""]
                entries = [entry for entry in archive if f"{entry.name}/".startswith(tuple(wanted)) and keep(entry)]
                if paths and not entries:
                    raise ValueError(f"{path} holds nothing that matches {' '.join(paths)}")
                if "x" in flags:
                    os.stat(folder)
                    archive.extractall(folder, entries, filter="data")
        else:
            raise Unsupported("anything but -c, -x and -t")
    except (tarfile.TarError, EOFError) as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from None
