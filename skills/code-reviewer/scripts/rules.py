"""The review's rules, as patterns over Python's syntax tree."""

import ast
import re
from collections.abc import Iterator

RULES = {
    "syntax-error": ("high", "The file does not parse, so nothing else in it was checked."),
    "dynamic-code": ("high", "This runs text as code. Parse it with json or ast.literal_eval."),
    "shell-command": ("high", "A shell reads this command. Pass subprocess a list of arguments."),
    "built-sql": ("high", "This SQL is built from values. Pass them as parameters."),
    "hardcoded-secret": ("high", "A secret is written in the source. Read it from the environment."),
    "tls-unverified": ("high", "Certificate checks are turned off."),
    "unsafe-load": ("high", "Loading this format can run code. Use json or yaml.safe_load for data from outside."),
    "undefined-name": ("high", "This name is not defined. Check its spelling, or import it."),
    "unassigned-local": ("high", "This local name is read before it is set. For an outer one, add global or nonlocal."),
    "wrong-arguments": ("high", "These arguments do not fit the function's parameters."),
    "missing-self": ("high", "This method has no self parameter."),
    "missing-await": ("high", "This coroutine is not awaited, so it never runs."),
    "shadowed-builtin": ("high", "A variable of this name hides the built-in function. Rename it."),
    "format-mismatch": ("high", "The format has another number of placeholders than values."),
    "text-plus-number": ("high", "Text and a number cannot be added. Use an f-string."),
    "raise-non-exception": ("high", "This is not an exception. Raise one, such as NotImplementedError or ValueError."),
    "constant-condition": ("medium", "This does not compare with each value. Use in or not in."),
    "changed-in-loop": ("medium", "This changes what the loop runs over, so items are skipped. Loop over a copy."),
    "none-result": ("medium", "This method works in place and returns None."),
    "result-unused": ("medium", "This changes nothing, and its result is dropped. Assign it."),
    "missing-raise": ("medium", "This exception is made but not raised."),
    "late-binding": ("medium", "Each of these functions sees the loop's last value. Bind it as a default argument."),
    "missing-f": ("medium", "The braces name a variable, but the string has no f prefix."),
    "repeated-key": ("medium", "A key is repeated, so its first value is lost."),
    "redefined": ("medium", "This replaces an unused function of the same name."),
    "unreachable": ("medium", "This never runs."),
    "loop-runs-once": ("medium", "This returns in the loop's first turn. Check its indentation."),
    "off-by-one": ("medium", "In the loop's last turn this index is past the end."),
    "shared-state": ("medium", "One list or dict is shared here, by every row or instance. Make one for each."),
    "handler-never-runs": (
        "medium",
        "Some of these errors never get here. List them in a tuple, narrowest handler first.",
    ),
    "return-in-finally": ("medium", "This return discards any exception."),
    "mutable-default": ("medium", "Every call shares this default. Default to None."),
    "bare-except": ("medium", "This also catches exits and interrupts. Name the exception."),
    "swallowed-error": ("medium", "Every error is ignored here. Handle it, or name the expected one."),
    "is-literal": ("medium", "This compares identity, not value. Use == or !=."),
    "assert-tuple": ("medium", "A tuple is always true. Remove the parentheses."),
    "float-equality": ("low", "Rounding makes this comparison unreliable. Use math.isclose."),
    "unclosed-file": ("low", "This file is not closed. Use with."),
    "unused-variable": ("low", "This variable is never read. Check its spelling."),
    "equals-none": ("low", "Compare to None with is or is not."),
    "complexity": ("low", "This function has too many paths. Split it."),
}
SECRET = re.compile(r"(?:^|_)(?:password|passwd|secret|(?:api|secret|private)_?key|(?:api|auth|access)_token)$", re.I)
BRANCHES = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case, ast.comprehension)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def complexity(function: ast.AST) -> int:
    """One more than the number of decisions. A nested function is counted on its own."""
    paths, pending = 1, list(ast.iter_child_nodes(function))
    while pending:
        if not isinstance(node := pending.pop(), SCOPES):
            paths += len(node.values) - 1 if isinstance(node, ast.BoolOp) else isinstance(node, BRANCHES)
            paths += len(node.ifs) if isinstance(node, ast.comprehension) else 0
            pending += ast.iter_child_nodes(node)
    return paths


def is_built(node: ast.expr) -> bool:
    match node:
        case ast.JoinedStr(values=parts):
            return any(isinstance(part, ast.FormattedValue) for part in parts)
        case ast.BinOp(op=ast.Mod() | ast.Add()):
            return any(isinstance(part, ast.Name) for part in ast.walk(node))
        case ast.Call(func=ast.Attribute(attr="format")):
            return True
    return False


def check_call(call: ast.Call) -> Iterator[str]:
    match call:
        case ast.Call(func=ast.Name(id="eval" | "exec")):
            yield "dynamic-code"
        case ast.Call(func=ast.Attribute(value=ast.Name(id="os"), attr="system" | "popen")):
            yield "shell-command"
        case ast.Call(func=ast.Attribute(attr="execute" | "executemany"), args=[query, *_]) if is_built(query):
            yield "built-sql"
        case ast.Call(func=ast.Attribute(value=ast.Name(id="pickle"), attr="load" | "loads")):
            yield "unsafe-load"
        case ast.Call(func=ast.Attribute(value=ast.Name(id="yaml"), attr="load"), args=[_], keywords=[]):
            yield "unsafe-load"
    for keyword in call.keywords:
        match keyword:
            case ast.keyword(arg="shell", value=ast.Constant(value=True)):
                yield "shell-command"
            case ast.keyword(arg="verify", value=ast.Constant(value=False)):
                yield "tls-unverified"


def check_comparison(node: ast.Compare) -> Iterator[str]:
    for operator, left, right in zip(node.ops, [node.left, *node.comparators], node.comparators, strict=False):
        values = [side.value for side in (left, right) if isinstance(side, ast.Constant)]
        if isinstance(operator, ast.Is | ast.IsNot) and any(
            type(value) in (str, bytes, int, float) for value in values
        ):
            yield "is-literal"
        if isinstance(operator, ast.Eq | ast.NotEq) and None in values:
            yield "equals-none"


def is_mutable(default: ast.expr | None) -> bool:
    match default:
        case ast.List() | ast.Dict() | ast.Set() | ast.Call(func=ast.Name(id="list" | "dict" | "set")):
            return True
        case ast.Call(
            func=ast.Attribute(attr="now" | "utcnow" | "today" | "uuid4") | ast.Attribute(ast.Name("time"), "time")
        ):
            return True
    return False


def check(node: ast.AST, max_complexity: int) -> Iterator[str]:
    """The rules that this node breaks."""
    match node:
        case ast.Call():
            yield from check_call(node)
        case ast.Compare():
            yield from check_comparison(node)
        case ast.ExceptHandler(type=None | ast.Name(id="Exception" | "BaseException"), body=[ast.Pass()]):
            yield "swallowed-error"
        case ast.ExceptHandler(type=None, body=[*_, last]) if not isinstance(last, ast.Raise):
            yield "bare-except"
        case ast.Assert(test=ast.Tuple(elts=[_, *_])):
            yield "assert-tuple"
        case ast.FunctionDef(args=arguments) | ast.AsyncFunctionDef(args=arguments):
            if any(map(is_mutable, arguments.defaults + arguments.kw_defaults)):
                yield "mutable-default"
            if complexity(node) > max_complexity:
                yield "complexity"
        case (
            ast.Assign(targets=[ast.Name(id=name) | ast.Attribute(attr=name)], value=ast.Constant(value=str(text)))
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.Constant(value=str(text)))
            | ast.keyword(arg=str(name), value=ast.Constant(value=str(text)))
        ) if text and SECRET.search(name):
            yield "hardcoded-secret"
