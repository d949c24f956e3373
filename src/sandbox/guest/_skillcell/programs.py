"""The programs that a script can start: Python, pip and the file commands, alone or in a simple line for a shell."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .commands import MODULE_OF

_FOLDERS = ("/bin", "/usr/bin")
_PYTHON = r"python(?:3(?:\.14)?)?"
_PIP = r"pip(?:3(?:\.14)?)?"
_QUOTED = r"""'[^']*'|"(?:[^"$`\\]|\\[^\n])*"|\\[^\n]"""
# Whatever else a shell gives a meaning to matches nothing here, and so is refused.
_TOKEN = re.compile(
    rf"""[ \t]*(?:\#[^\n]*|(?P<joint>&&|\|\||[|;\n])|(?P<redirection>2>&1|1?>&2|[12]?>>?|<)|"""
    rf"""(?P<word>(?![0-9]+[<>]|~)(?:{_QUOTED}|\{{\}}|[^ \t\n'"\\|&;<>()$`{{}}])++))"""
)
PART_OF_WORD = re.compile(f"(?s)({_QUOTED})|.")


class Unavailable(Exception):
    """It holds the name of the program. Arguments may be private, so they are never recorded."""


class Step(NamedTuple):
    """One command of a line. Its words, and the files of its redirections, are as they were written."""

    joint: str
    words: list[str]
    redirections: list[tuple[str, str]]


def unquoted(word: str) -> str:
    def plain(found: re.Match[str]) -> str:
        if found[0][0] == '"':
            return re.sub(r'\\([$`"\\])', r"\1", found[0][1:-1])
        return found[0][1:-1] if found[0][0] == "'" else found[0][1:]

    return re.sub(_QUOTED, plain, word)


def read_line(line: str) -> list[Step] | None:
    """Words, wildcards, redirections, pipes, `&&`, `||` and `;`. None for anything more."""
    steps, line, at, waiting = [Step(";", [], [])], line.strip(" \t\n"), 0, ""
    while at < len(line):
        found, step = _TOKEN.match(line, at), steps[-1]
        if not found or (waiting and not found["word"]) or (found["joint"] and not step.words):
            return None
        at = found.end()
        if found["joint"]:
            steps.append(Step(found["joint"].replace("\n", ";"), [], []))
        elif waiting or "&" in (found["redirection"] or ""):
            step.redirections.append((waiting or found["redirection"], found["word"] or ""))
            waiting = ""
        elif found["word"]:
            step.words.append(found["word"])
        else:
            waiting = found["redirection"] or ""
    if len(steps) > 1 and steps[-1] == (";", [], []):
        steps.pop()
    return steps if steps[-1].words and not waiting else None


def locate(program: str, folders: list[str]) -> str | None:
    """Where pip or a file command is, unless a program of the script's own has its name and comes first."""
    folder, name = os.path.split(program)
    if name in MODULE_OF or re.fullmatch(_PIP, name):
        for place in [folder] if folder else folders:
            if place in _FOLDERS:
                return f"{place}/{name}"
            if os.access(os.path.join(place, name), os.X_OK):
                break
    return None


def _calling(module: str, *args: str) -> list[str]:
    """No file of the script's may stand in for a module."""
    return ["python3", "-I", "-c", f"from _skillcell.commands.{module} import main; main()", *args]


def _interpreter_for(words: list[str], env: Mapping[Any, Any] | None) -> list[str]:
    name = os.path.basename(words[0]) if words else ""
    if re.fullmatch(_PYTHON, name):
        rest = words[1 + (words[1:2] in (["-u"], ["-I"], ["-B"])) :]
        if rest[:2] == ["-m", "pip"]:
            return _calling("child", "pip", *rest[2:])
        # There is one environment, and no other can be made.
        if rest[:2] not in (["-m", "venv"], ["-m", "ensurepip"]):
            return words
    elif words and locate(words[0], os.get_exec_path(env)):
        return _calling("child", name if name in MODULE_OF else "pip", *words[1:])
    raise Unavailable(name)


def _is_plain(step: Step) -> bool:
    return not step.redirections and not any(re.search(r"[*?[]", re.sub(_QUOTED, "", word)) for word in step.words)


def command_for(args: Any, shell: bool, env: Mapping[Any, Any] | None) -> list[str]:
    """The command line of the child interpreter that does what is asked. Raises `Unavailable`."""
    words = [os.fsdecode(word) for word in ([args] if isinstance(args, str | bytes | os.PathLike) else args)]
    if not shell or not words:
        return _interpreter_for(words, env)
    steps = read_line(words[0])
    if not steps or any(re.match(r"\w+=", step.words[0]) for step in steps):
        first = next((word.strip("\"'(") for word in words[0].split() if "=" not in word), "")
        is_at_hand = locate(first, os.get_exec_path(env)) or re.fullmatch(_PYTHON, os.path.basename(first))
        raise Unavailable("sh" if is_at_hand else os.path.basename(first))
    commands = [[*map(unquoted, step.words)] for step in steps]
    # Shells differ on what these mean to echo.
    if any(name == "echo" and re.search(r"^-n?[eE]|\\", " ".join(rest)) for name, *rest in commands):
        raise Unavailable("sh")
    children = [_interpreter_for(command, env) for command in commands]
    return children[0] if len(steps) == 1 and _is_plain(steps[0]) else _calling("line", words[0])
