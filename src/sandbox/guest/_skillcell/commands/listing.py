"""Commands that tell what files there are."""

import os
import re
import stat
import time
from collections.abc import Callable
from fnmatch import fnmatchcase

from . import run
from .common import Unsupported, going_on, human, parse, source, walk, write, write_lines


def ls_(args: list[str]) -> None:
    # A workspace keeps no times, so with -t all files tie, and come in order of name.
    flags, paths = parse(args, "l a|all A h|human-readable 1 R|recursive d|directory r|reverse S t F p color")

    def show(entries: list[tuple[str, str]]) -> None:
        entries.sort(key=lambda entry: (-os.stat(entry[1]).st_size if "S" in flags else 0, entry[0]))
        for name, path in reversed(entries) if "r" in flags else entries:
            mark = "/" if flags.keys() & {"F", "p"} and os.path.isdir(path) else ""
            details = ""
            if "l" in flags:
                info = os.stat(path)
                size = human(info.st_size) if "h" in flags else info.st_size
                when = time.strftime("%b %e %H:%M", time.gmtime(info.st_mtime))
                details = f"{stat.filemode(info.st_mode)} 1 user user {size:>8} {when} "
            write(f"{details}{name}{mark}\n")

    files: list[tuple[str, str]] = []
    folders: list[tuple[str, str]] = []
    for given in sorted(paths) or ["."]:
        with going_on():
            is_folder = stat.S_ISDIR(os.stat(source(given)).st_mode)
            (folders if is_folder and "d" not in flags else files).append((given, source(given)))
    show(files)
    gap = "\n" if files else ""
    while folders:
        name, path = folders.pop(0)
        if len(paths) > 1 or "R" in flags:
            write(f"{gap}{name}:\n")
        gap = "\n"
        names = sorted(child for child in os.listdir(path) if flags.keys() & {"a", "A"} or not child.startswith("."))
        show([(child, os.path.join(path, child)) for child in ([".", ".."] if "a" in flags else []) + names])
        if "R" in flags:
            below = [(os.path.join(name, child), os.path.join(path, child)) for child in names]
            folders[:0] = [entry for entry in below if os.path.isdir(entry[1])]


def du_(args: list[str]) -> None:
    """Sizes are those of the content, as with --apparent-size."""
    flags, paths = parse(args, "s|summarize h|human-readable b|bytes k")
    for given in paths or ["."]:
        with going_on():
            top = source(given)
            os.stat(top)
            for path in [top] if "s" in flags else reversed([p for p in walk(top) if p == top or os.path.isdir(p)]):
                size = sum(os.path.getsize(item) for item in walk(path) if os.path.isfile(item))
                write(f"{human(size) if 'h' in flags else size if 'b' in flags else -(-size // 1024)}\t{path}\n")


type Test = Callable[[str], object]


class _Find:
    """Reads find's expression into a test of one path."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self.acts = self.done = self.inside_out = False
        self.pruned: set[str] = set()
        self.batches: list[tuple[list[str], list[str]]] = []
        self.test: Test = self.either() if words else lambda _path: True
        if self.words:
            raise ValueError(f"unexpected {self.words[0]}")

    def take(self) -> str:
        if not self.words:
            raise ValueError("the expression is not complete")
        return self.words.pop(0)

    def either(self) -> Test:
        tests = []
        while self.words and self.words[0] not in ("-o", "-or", ")"):
            tests.append(self.term())
        other = None
        if self.words and self.words[0] != ")":
            self.take()
            other = self.either()
        return lambda path: all(test(path) for test in tests) or (other and other(path))

    def term(self) -> Test:
        match word := self.take():
            case "-a" | "-and":
                return self.term()
            case "!" | "-not":
                test = self.term()
                return lambda path: not test(path)
            case "(":
                test = self.either()
                self.take()
                return test
            case "-name" | "-iname" | "-path" | "-ipath" | "-wholename":
                fold = str.lower if word.startswith("-i") else str
                part = (lambda path: os.path.basename(path.rstrip("/"))) if word in ("-name", "-iname") else str
                pattern = fold(self.take())
                return lambda path: fnmatchcase(fold(part(path)), pattern)
            case "-type" if kind := {"f": os.path.isfile, "d": os.path.isdir, "l": os.path.islink}.get(self.take()):
                return kind
            case "-empty":
                return lambda path: not (os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))
            case "-size" if size := re.fullmatch(r"([+-]?)(\d+)([ckMG]?)", self.take()):
                unit = {"": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[size[3]]
                holds = {"+": int.__gt__, "-": int.__lt__, "": int.__eq__}[size[1]]
                return lambda path: holds(-(-os.path.getsize(path) // unit), int(size[2]))
            case "-mindepth" | "-maxdepth":
                self.depths[word] = int(self.take())
                return lambda _path: True
            case "-prune":
                return lambda path: self.pruned.add(path) or True
            case "-quit":
                return lambda _path: setattr(self, "done", True)
            case _:
                self.acts = True
                return self.action(word)

    def action(self, word: str) -> Test:
        if word in ("-print", "-print0"):
            return lambda path: write(path + ("\n" if word == "-print" else "\0")) or True
        if word == "-delete":
            self.inside_out = True
            return lambda path: path == "." or (os.rmdir if os.path.isdir(path) else os.unlink)(path) or True
        if word != "-exec":
            raise Unsupported(f"this use of {word}")
        command = [self.take()]
        while command[-1] != ";" and command[-2:] != ["{}", "+"]:
            command.append(self.take())
        if command.pop() == ";":
            return lambda path: run([part.replace("{}", path) for part in command]) == 0
        found: list[str] = []
        self.batches.append((command[:-1], found))
        return lambda path: found.append(path) or True

    def visit(self, path: str, depth: int) -> None:
        def try_it() -> None:
            if depth >= self.depths["-mindepth"] and not self.done and self.test(path) and not self.acts:
                write_lines([path])

        with going_on():
            os.lstat(path)
            if not self.inside_out:
                try_it()
            deeper = depth < self.depths["-maxdepth"] and path not in self.pruned
            if deeper and os.path.isdir(path) and not os.path.islink(path):
                for child in sorted(os.listdir(path)):
                    self.visit(os.path.join(path, child), depth + 1)
            if self.inside_out:
                try_it()


def find_(args: list[str]) -> int:
    count = next((at for at, arg in enumerate(args) if arg.startswith("-") or arg in ("!", "(")), len(args))
    search = _Find(args[count:])
    for path in args[:count] or ["."]:
        search.visit(source(path), 0)
    return max([run(command + found) for command, found in search.batches if found], default=0)
