"""Rules for code that runs, but does not do what it seems to."""

import ast
import builtins
import re
from collections.abc import Iterator

from names import FUNCTIONS, Found

RESIZING = {"remove", "pop", "insert", "clear", "discard", "add", "popitem"}
PURE_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "capitalize", "removeprefix", "removesuffix"}
JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?([a-zA-Z%])")


def same(left: ast.AST, right: ast.AST) -> bool:
    return type(left) is type(right) and ast.unparse(left) == ast.unparse(right)


def within(nodes: list[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes of a block, without those inside its functions and classes."""
    pending: list[ast.AST] = list(nodes)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)


def check_block(block: list[ast.stmt]) -> Found:
    defined: set[str] = set()
    for before, statement in zip([None, *block], block, strict=False):
        # A `yield` after the end only makes the function a generator.
        if isinstance(before, JUMPS) and not isinstance(getattr(statement, "value", None), ast.Yield):
            yield statement, "unreachable"
        if isinstance(statement, FUNCTIONS) and not statement.decorator_list and statement.name != "_":
            if statement.name in defined:
                yield statement, "redefined"
            defined.add(statement.name)
        elif defined and not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            defined -= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def resizes(block: list[ast.stmt], items: ast.expr) -> Found:
    """Changes to the size of `items` after which the loop goes on."""
    for statement in [] if isinstance(block[-1], ast.Break | ast.Return | ast.Raise) else block:
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr=method))) if method in RESIZING:
                if same(target, items) and ast.unparse(items) != "self":
                    yield statement, "changed-in-loop"
            case ast.Delete(targets=[ast.Subscript(value=target)]) if same(target, items):
                yield statement, "changed-in-loop"
            case ast.If(body=body, orelse=orelse) | ast.Try(body=body, orelse=orelse):
                for inner in filter(None, (body, orelse)):
                    yield from resizes(inner, items)


def late_bound(closure: ast.AST, variables: set[str]) -> bool:
    if not isinstance(closure, (ast.Lambda, *FUNCTIONS)):
        return False
    names = [node for node in ast.walk(closure) if isinstance(node, ast.Name | ast.arg)]
    own = {node.arg if isinstance(node, ast.arg) else isinstance(node.ctx, ast.Store) and node.id for node in names}
    return any(isinstance(node, ast.Name) and node.id in variables - own for node in names)


def targets(node: ast.expr) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def check_loop(loop: ast.For) -> Found:
    match items := loop.iter:
        case ast.Call(func=ast.Attribute(value=inner, attr="items" | "keys" | "values")):
            items = inner
        case ast.Call(func=ast.Name(id="enumerate"), args=[inner, *_]):
            items = inner
        case ast.Call(func=ast.Name(id="range"), args=[ast.Call(func=ast.Name(id="len"), args=[inner])]):
            items = inner
            yield from overruns(loop, inner, f"{ast.unparse(loop.target)} + 1")
        case ast.Call(
            func=ast.Name(id="range"),
            args=[*_, ast.BinOp(ast.Call(func=ast.Name(id="len"), args=[inner]), ast.Add(), ast.Constant(value=1))],
        ):
            yield from overruns(loop, inner, ast.unparse(loop.target))
    yield from resizes(loop.body, items)
    nodes = list(within(loop.body))
    functions = {node.name: node for node in nodes if isinstance(node, FUNCTIONS)}
    for node in nodes:  # Only a function that is kept outlives its turn of the loop.
        match node:
            case (
                ast.Call(func=ast.Attribute(attr="append" | "add" | "connect" | "submit"), args=[kept])
                | ast.Assign(targets=[ast.Subscript()], value=kept)
                | ast.keyword(arg="target" | "command" | "callback", value=kept)
            ) if late_bound(functions.get(getattr(kept, "id", ""), kept), targets(loop.target)):
                yield kept, "late-binding"
    if (
        isinstance(loop.body[-1], ast.Return)
        and len(loop.body) > 1
        and not any(isinstance(n, ast.Continue) for n in nodes)
    ):
        yield loop.body[-1], "loop-runs-once"
    match loop.body:
        case [ast.If(body=[ast.Return()], orelse=[ast.Return() as last])]:
            yield last, "loop-runs-once"


def overruns(loop: ast.For, items: ast.expr, index: str) -> Found:
    """Uses of `items[index]`, in a loop that never compares its counter with anything."""
    nodes, counter = list(within(loop.body)), targets(loop.target)
    sides = [side for node in nodes if isinstance(node, ast.Compare) for side in (node.left, *node.comparators)]
    guarded = any(isinstance(side, ast.Name | ast.BinOp) and targets(side) & counter for side in sides)
    for node in [] if guarded or any(isinstance(node, ast.Try | ast.Break) for node in nodes) else nodes:
        if isinstance(node, ast.Subscript) and same(node.value, items) and ast.unparse(node.slice) == index:
            yield node, "off-by-one"


def lacks_self(method: ast.FunctionDef) -> bool:
    parameters = [each.arg for each in method.args.posonlyargs + method.args.args]
    uses = [node.ctx for node in within(method.body) if isinstance(node, ast.Name) and node.id == "self"]
    if method.decorator_list or method.args.vararg or "self" in parameters:
        return False
    return not parameters or (bool(uses) and all(isinstance(use, ast.Load) for use in uses))


def check_class(node: ast.ClassDef) -> Found:
    shared = {}
    for member in node.body:
        match member:
            case ast.FunctionDef() if lacks_self(member):
                yield member, "missing-self"
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.List(elts=[]) | ast.Dict(keys=[])):
                shared[name] = member
    changed, own = set(), set()
    for inner in ast.walk(node) if shared else []:
        match inner:
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                own.add(name)
            case ast.Attribute(
                value=ast.Attribute(value=ast.Name(id="self"), attr=name), attr="append" | "extend" | "update"
            ):
                changed.add(name)
            case ast.Subscript(value=ast.Attribute(value=ast.Name(id="self"), attr=name), ctx=ast.Store()):
                changed.add(name)
    yield from (
        (member, "shared-state")
        for name, member in shared.items()
        if name in changed - own and name[0] != "_" and "cache" not in name.lower()
    )


def check_try(node: ast.Try) -> Found:
    caught: tuple[type, ...] = ()
    for handler in node.handlers:
        known = getattr(builtins, getattr(handler.type, "id", ""), None)
        if isinstance(handler.type, ast.BoolOp) or (isinstance(known, type) and issubclass(known, caught)):
            yield handler, "handler-never-runs"
        caught += (known,) if isinstance(known, type) else ()
    yield from ((inner, "return-in-finally") for inner in within(node.finalbody) if isinstance(inner, ast.Return))


def check_statement(value: ast.expr) -> Iterator[str]:
    match value:
        case ast.Compare(ops=[ast.Eq()]) | ast.Call(func=ast.Name(id="sorted" | "reversed")):
            yield "result-unused"
        case ast.Call(func=ast.Attribute(attr=method)) if method in PURE_METHODS:
            yield "result-unused"
        case ast.Call(func=ast.Attribute(attr="replace"), args=[ast.Constant(value=str()), ast.Constant(value=str())]):
            yield "result-unused"
        case ast.Call(func=ast.Name(id=name)) if re.fullmatch(r"[A-Z]\w*Error|Exception", name):
            yield "missing-raise"


def check_operation(node: ast.BinOp) -> Iterator[str]:
    match node:
        case ast.BinOp(ast.List(elts=[ast.List() | ast.Dict() | ast.BinOp(ast.List(), ast.Mult())]), ast.Mult()):
            yield "shared-state"
        case ast.BinOp(ast.Constant(value=str(text)), ast.Mod(), ast.Tuple(elts=values)) if "*" not in text:
            wanted = sum(letter != "%" for letter in CONVERSION.findall(text))
            if wanted != len(values) and not any(isinstance(value, ast.Starred) for value in values):
                yield "format-mismatch"
        case ast.BinOp(
            ast.Constant(value=str()), ast.Add(), ast.Call(func=ast.Name(id="len" | "int" | "float" | "sum" | "round"))
        ):
            yield "text-plus-number"


def is_constant(node: ast.BoolOp) -> bool:
    """`x == 1 or 2`, `"a" and "b" in x` and `x != 1 or x != 2`."""
    match node:
        case ast.BoolOp(
            ast.Or(), [ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.In()]), *_, ast.Constant(value=value)]
        ):
            return bool(value) and value is not True and not isinstance(node.values[-2], ast.BoolOp)
        case ast.BoolOp(_, [ast.Constant(value=str()), ast.Compare(ops=[ast.In() | ast.NotIn()])]):
            return True
        case ast.BoolOp(
            ast.Or(), [ast.Compare(a, [ast.NotEq()], [ast.Constant()]), ast.Compare(b, [ast.NotEq()], [ast.Constant()])]
        ):
            return same(a, b)
    return False


def check_bugs(node: ast.AST) -> Found:
    if not isinstance(node, ast.expr):
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            yield from check_block(block) if block else ()
    match node:
        case ast.For():
            yield from check_loop(node)
        case ast.ClassDef():
            yield from check_class(node)
        case ast.Try():
            yield from check_try(node)
        case ast.Expr(value=value):
            yield from ((node, rule) for rule in check_statement(value))
        case ast.BinOp():
            yield from ((node, rule) for rule in check_operation(node))
        case ast.BoolOp() if is_constant(node):
            yield node, "constant-condition"
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.BoolOp(values=[ast.Constant(), *_])]):
            yield node, "constant-condition"
        case ast.Compare(ast.BinOp() | ast.Name(), [ast.Eq() | ast.NotEq()], [ast.Constant(value=float(number))]) if (
            number * 1024 % 1 and abs(number) > 1e-9
        ):
            yield node, "float-equality"
        case ast.Assign(value=value) | ast.Return(value=value):
            match value:
                # NumPy and other libraries have functions of these names that return their result.
                case ast.Call(
                    func=ast.Attribute(attr="sort" | "reverse"),
                    args=[],
                    keywords=[] | [ast.keyword(arg="key" | "reverse"), *_],
                ):
                    yield node, "none-result"
                case ast.Call(func=ast.Attribute(attr="append" | "extend" | "shuffle"), args=[_], keywords=[]) if (
                    isinstance(node, ast.Assign)
                ):
                    yield node, "none-result"
        case ast.Dict(keys=keys):
            literals = [key.value for key in keys if isinstance(key, ast.Constant)]
            if len(set(literals)) < len(literals):
                yield node, "repeated-key"
        case ast.ListComp(elt=kept, generators=loops) | ast.DictComp(value=kept, generators=loops):
            if late_bound(kept, {name for loop in loops for name in targets(loop.target)}):
                yield kept, "late-binding"
        case ast.Attribute(value=ast.Call(func=ast.Name(id="open")), attr="read" | "readlines" | "write"):
            yield node, "unclosed-file"
        case ast.Raise(
            exc=ast.Name(id="NotImplemented")
            | ast.Call(func=ast.Name(id="NotImplemented"))
            | ast.Constant()
            | ast.JoinedStr()
        ):
            yield node, "raise-non-exception"
        case ast.FunctionDef(body=body):
            for statement in body:
                match statement:
                    case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id="open"))) if (
                        is_left_open(name, body)
                    ):
                        yield statement, "unclosed-file"


def is_left_open(name: str, body: list[ast.stmt]) -> bool:
    """Whether the file is only read or written: never closed, returned or handed on."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    uses = sum(isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load) for node in nodes)
    plain = 0
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=used), attr=method) if method != "close":
                plain += used == name
            case ast.For(iter=ast.Name(id=used)) | ast.Call(func=ast.Attribute(attr="load"), args=[ast.Name(id=used)]):
                plain += used == name
    return plain == uses
