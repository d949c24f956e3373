"""Commands that show, count and rearrange text."""

import re
from io import BytesIO
from itertools import groupby

from .common import Unsupported, all_lines, contents, lines_of, parse, read, write, write_lines
from .small import unescape


def cat_(args: list[str]) -> None:
    flags, paths = parse(args, "n|number")
    data = b"".join(data for _, data in contents(paths))
    write(b"".join(b"%6d\t%s" % pair for pair in enumerate(BytesIO(data), 1)) if "n" in flags else data)


def _end(args: list[str], is_head: bool) -> None:
    args = [
        f"-n{arg[1:]}" if re.fullmatch(r"-\d+", arg) and args[at - 1 : at] not in (["-n"], ["-c"]) else arg
        for at, arg in enumerate(args)
    ]
    flags, paths = parse(args, "n|lines= c|bytes= q|quiet")
    given = flags.last("c") or flags.last("n", "10")
    count = int(given)
    for index, (path, data) in enumerate(contents(paths)):
        if len(paths) > 1 and "q" not in flags:
            write(f"{'\n' if index else ''}==> {path} <==\n")
        items = data if "c" in flags else BytesIO(data).readlines()
        start = count - 1 if given.startswith("+") else len(items) - abs(count)
        kept = items[: count or (len(items) if given == "-0" else 0)] if is_head else items[max(start, 0) :]
        write(kept if isinstance(kept, bytes) else b"".join(kept))


def head_(args: list[str]) -> None:
    _end(args, is_head=True)


def tail_(args: list[str]) -> None:
    _end(args, is_head=False)


def wc_(args: list[str]) -> None:
    flags, paths = parse(args, "l|lines w|words m|chars c|bytes")
    measures = {
        "l": lambda data: data.count(b"\n"),
        "w": lambda data: len(data.split()),
        "m": lambda data: len(data.decode(errors="ignore")),
        "c": len,
    }
    wanted = [measure for flag, measure in measures.items() if flag in (flags or "lwc")]
    files = [*contents(paths)]
    rows = [([measure(data) for measure in wanted], f" {path}" if paths else "") for path, data in files]
    if len(paths) > 1:
        rows.append(([sum(counts[at] for counts, _ in rows) for at in range(len(wanted))], " total"))
    alone = len(wanted) == 1 and len(paths) < 2
    width = 1 if alone else len(str(sum(len(data) for _, data in files))) if paths else 7
    write_lines(" ".join(f"{count:>{width}}" for count in counts) + name for counts, name in rows)


def sort_(args: list[str]) -> None:
    flags, paths = parse(args, "r|reverse n|numeric-sort h V u|unique f|ignore-case s k|key= t= o|output=")
    lines = all_lines(paths)
    separator = flags.last("t")

    def key_of(line: str, first: int, last: int | None, letters: str) -> object:
        fields = line.split(separator) if separator else re.findall(r"[ \t]*[^ \t]+|[ \t]+", line)
        text = separator.join(fields[first - 1 : last])
        if "V" in letters:
            return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]
        if "n" in letters or "h" in letters:
            number = re.match(r"\s*(-?(?:\d+\.?\d*|\.\d+))([KMGT]?)", text)
            power = " KMGT".find(number[2]) if number and "h" in letters else 0
            return float(number[1]) * 1024**power if number else 0.0
        return text.upper() if "f" in letters else text

    keys = []
    for spec in flags.get("k", ["1"]):
        if not (key := re.fullmatch(r"(\d+)([rnhfV]*)(?:,(\d+)([rnhfV]*))?", spec)):
            raise Unsupported(f"the key {spec}")
        letters = key[2] + (key[4] or "") or "".join(flag for flag in flags if flag in "rnhfV")
        keys.append((int(key[1]), int(key[3]) if key[3] else None, letters))
    if not flags.keys() & {"s", "u"}:
        lines.sort(reverse="r" in flags)
    for key in reversed(keys):
        lines.sort(key=lambda line, key=key: key_of(line, *key), reverse="r" in key[2])  # pyright: ignore
    if "u" in flags:
        lines = [next(same) for _, same in groupby(lines, lambda line: [key_of(line, *key) for key in keys])]
    if "o" not in flags:
        return write_lines(lines)
    with open(flags.last("o"), "w", errors="surrogateescape", newline="") as file:
        file.writelines(f"{line}\n" for line in lines)


def uniq_(args: list[str]) -> None:
    flags, paths = parse(args, "c|count d|repeated u|unique i|ignore-case")
    if len(paths) > 1:
        raise Unsupported("an output file")
    for _, group in groupby(all_lines(paths), str.lower if "i" in flags else None):
        first, *rest = group
        if ("u" if rest else "d") not in flags:
            write(f"{len(rest) + 1:>7} {first}\n" if "c" in flags else f"{first}\n")


def cut_(args: list[str]) -> None:
    flags, paths = parse(args, "d|delimiter= f|fields= c|characters= s")
    spans = [span.partition("-") for span in (flags.last("f") or flags.last("c")).split(",")]
    if not all(first or last for first, _, last in spans):
        raise ValueError("give a list with -f or -c")
    ranges = [range(int(first or 1), int(last or (1 << 30 if dash else first)) + 1) for first, dash, last in spans]
    separator = flags.last("d", "\t") if "f" in flags else ""
    for line in all_lines(paths):
        if separator in line:
            parts = enumerate(line.split(separator) if separator else line, 1)
            write_lines([separator.join(part for at, part in parts if any(at in span for span in ranges))])
        elif "s" not in flags:
            write_lines([line])


def tr_(args: list[str]) -> None:
    from .matching import CLASSES

    def expand(text: str) -> bytes:
        text = re.sub(r"\[:(\w+):\]", lambda found: CLASSES.get(found[1], found[0]), text)
        data = unescape(text).encode(errors="surrogateescape")
        return re.sub(rb"(?s)(.)-(.)", lambda span: bytes(range(span[1][0], span[2][0] + 1)), data)

    flags, sets = parse(args, "d|delete s|squeeze-repeats c|complement", 1)
    first, last = expand(sets[0]), expand(sets[-1])
    if "c" in flags:
        first = bytes(byte for byte in range(256) if byte not in first)
    data = read("-")
    if "d" in flags:
        data = data.translate(None, first)
    elif len(sets) > 1 and last:
        data = data.translate(bytes.maketrans(first, last.ljust(len(first), last[-1:])[: len(first)]))
    elif "s" not in flags:
        raise ValueError("missing operand")
    if "s" in flags:
        data = re.sub(b"([%s])\\1+" % re.escape(last if len(sets) > 1 else first), rb"\1", data)
    write(data)


def diff_(args: list[str]) -> int:
    import difflib

    flags, paths = parse(args, "u|unified q|brief", 2)
    old, new = (read(path) for path in paths)
    if old == new:
        return 0
    # A last line without its line feed differs from the same line with one.
    before, after = (
        lines_of(data)
        if data.endswith(b"\n")
        else [*lines_of(data)[:-1], *(f"{last}\n\\ No newline at end of file" for last in lines_of(data)[-1:])]
        for data in (old, new)
    )
    if "q" in flags or b"\0" in old or b"\0" in new:
        write(f"{'Files' if 'q' in flags else 'Binary files'} {paths[0]} and {paths[1]} differ\n")
    elif "u" in flags:
        write_lines(difflib.unified_diff(before, after, paths[0], paths[1], lineterm=""))
    else:
        for kind, a, b, c, d in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if kind != "equal":
                left, right = (f"{start + 1},{end}" if end - start > 1 else end for start, end in ((a, b), (c, d)))
                write(f"{left}{ {'replace': 'c', 'delete': 'd', 'insert': 'a'}[kind] }{right}\n")
                rule = ["---"] if kind == "replace" else []
                write_lines([*(f"< {line}" for line in before[a:b]), *rule, *(f"> {line}" for line in after[c:d])])
    return 1


def base64_(args: list[str]) -> None:
    import binascii

    flags, paths = parse(args, "d|decode w|wrap=")
    for _, data in contents(paths):
        if "d" in flags:
            write(binascii.a2b_base64(b"".join(data.split()), strict_mode=True))  # pyright: ignore[reportCallIssue]
            continue
        text, width = binascii.b2a_base64(data, newline=False), int(flags.last("w", "76"))
        write(b"".join(text[at : at + width] + b"\n" for at in range(0, len(text), width)) if width else text)


def _digests(algorithm: str, args: list[str]) -> None:
    import hashlib

    write_lines(f"{hashlib.new(algorithm, data).hexdigest()}  {path}" for path, data in contents(parse(args, "")[1]))


def md5sum_(args: list[str]) -> None:
    _digests("md5", args)


def sha256sum_(args: list[str]) -> None:
    _digests("sha256", args)
