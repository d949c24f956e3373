"""find."""

import os
import re
import stat
import time
from collections.abc import Callable

from . import common, run
from .characters import matches_wildcard
from .common import Unsupported, children, going_on, is_real_folder, last_name, source, write
from .small import batches, check_startable

type Test = Callable[[str], object]

_KINDS = {"f": stat.S_ISREG, "d": stat.S_ISDIR, "l": stat.S_ISLNK}
_SIZES = {"": 512, "b": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}


class _Quit(Exception):
    pass


def _quit(_path: str) -> None:
    raise _Quit


def _delete(path: str) -> bool:
    with going_on():
        if path != ".":
            (os.rmdir if is_real_folder(path) else os.unlink)(path)
        return True
    return False


def _is_empty(path: str) -> bool:
    info = os.lstat(path)
    return not os.listdir(path) if stat.S_ISDIR(info.st_mode) else stat.S_ISREG(info.st_mode) and not info.st_size


class _Find:
    """Reads find's expression into a test of one path."""

    # Of the path being tested, from before anything below it was deleted.
    info: os.stat_result

    def __init__(self, words: list[str]) -> None:
        self.words, self.now = words, time.time()
        self.depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self.used: set[str] = set()
        self.pruned = False
        self.batches: list[tuple[list[str], list[str]]] = []
        self.test: Test = self.either() if words else lambda _path: True
        if self.words:
            raise ValueError(f"unexpected {self.words[0]}")
        if self.used >= {"-delete", "-prune"}:
            raise ValueError("-delete goes through a folder before it is tested, so -prune would not protect it")

    def take(self) -> str:
        if not self.words:
            raise ValueError("the expression is not complete")
        return self.words.pop(0)

    def either(self) -> Test:
        tests = [self.term()]
        while self.words and self.words[0] not in ("-o", "-or", ")"):
            if self.words[0] in ("-a", "-and"):
                self.take()
            tests.append(self.term())
        other = None
        if self.words and self.words[0] != ")":
            self.take()
            other = self.either()
        return lambda path: all(test(path) for test in tests) or (other and other(path))

    def term(self) -> Test:
        self.used.add(word := self.take())
        match word:
            case "!" | "-not":
                test = self.term()
                return lambda path: not test(path)
            case "(":
                test = self.either()
                self.take()
                return test
            case "-name" | "-iname" | "-path" | "-ipath" | "-wholename":
                part, pattern = last_name if word in ("-name", "-iname") else str, self.take()
                return lambda path: matches_wildcard(part(path), pattern, ignore_case=word.startswith("-i"))
            case "-type" if kind := _KINDS.get(self.take()):
                return lambda _path: kind(self.info.st_mode)
            case "-empty":
                return _is_empty
            case "-size" if size := re.fullmatch(r"([+-]?)([0-9]+)([bckMG]?)", self.take()):
                holds = {"+": int.__gt__, "-": int.__lt__, "": int.__eq__}[size[1]]
                return lambda _path: holds(-(-self.info.st_size // _SIZES[size[3]]), int(size[2]))
            case "-mmin" | "-mtime" if age := re.fullmatch(r"([+-]?)([0-9]+)", self.take()):
                return self.age_test(word, age[1], int(age[2]))
            case "-newer":
                then = os.lstat(self.take()).st_mtime_ns
                return lambda _path: self.info.st_mtime_ns > then
            case "-mindepth" | "-maxdepth":
                if not re.fullmatch("[0-9]+", depth := self.take()):
                    raise ValueError(f"{word} needs a number, not {depth!r}")
                self.depths[word] = int(depth)
                return lambda _path: True
            case "-prune":
                return lambda _path: setattr(self, "pruned", True) or True
            case "-quit":
                return _quit
            case "-print" | "-print0":
                return lambda path: write(path + ("\n" if word == "-print" else "\0")) or True
            case "-delete":
                return _delete
            case "-exec":
                return self.command()
        if word in ("-a", "-and", "-o", "-or") or (word != "," and not word.startswith("-")):
            raise ValueError(f"unexpected {word} (paths come first, and a pattern needs quotes)")
        raise Unsupported(f"this use of {word}")

    def age_test(self, word: str, sign: str, count: int) -> Test:
        """GNU rounds an age in minutes up, and one in days down."""
        unit = 60 if word == "-mmin" else 86400
        oldest = (count + (word == "-mtime")) * unit

        def test(_path: str) -> bool:
            age = self.now - self.info.st_mtime
            return age > oldest if sign == "+" else age < count * unit if sign else oldest - unit <= age < oldest

        return test

    def command(self) -> Test:
        command = [self.take()]
        while command[-1] != ";" and not (command[-1] == "+" and "{}" in "".join(command[-2:-1])):
            command.append(self.take())
        ending = command.pop()
        if not command or (ending == "+" and (command[-1] != "{}" or "{}" in " ".join(command[:-1]))):
            raise ValueError("-exec needs a command, and before + just one {}")
        check_startable(command[0])
        if ending == ";":
            return lambda path: run([part.replace("{}", path) for part in command]) == 0
        found: list[str] = []
        self.batches.append((command[:-1], found))
        return lambda path: found.append(path) or True

    def visit(self, path: str, depth: int) -> None:
        def try_it(info: os.stat_result) -> None:
            self.info = info
            is_chosen = depth >= self.depths["-mindepth"] and self.test(path)
            if is_chosen and not self.used & {"-print", "-print0", "-delete", "-exec"}:
                write(f"{path}\n")

        with going_on():
            info, self.pruned = os.lstat(path), False
            if "-delete" not in self.used:
                try_it(info)
            if stat.S_ISDIR(info.st_mode) and depth < self.depths["-maxdepth"] and not self.pruned:
                for child in children(path):
                    self.visit(child, depth + 1)
            if "-delete" in self.used:
                try_it(info)


def find_(args: list[str]) -> None:
    count = next((at for at, arg in enumerate(args) if re.match("-.", arg) or arg in ("!", "(")), len(args))
    search = _Find(args[count:])
    try:
        for path in args[:count] or ["."]:
            search.visit(source(path), 0)
    except _Quit:
        pass
    codes = [run(call) for command, found in search.batches for call in batches(command, found)]
    if any(codes):
        common.status = 1
