"""Rules that need to know which names each scope binds."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
BUILTINS = {*dir(builtins), "exit", "quit", "help", "copyright", "credits", "license", "WindowsError", "_"}
FIELD = re.compile(r"(?<![{$\\])\{([A-Za-z_]\w*)(?:\.\w+|\[[^\]{}]*\])*(?:![rsa])?(?::[^{}\s]*)?\}(?!\})")
Found = Iterator[tuple[ast.AST, str]]


class Scope:
    def __init__(self, node: ast.AST, parent: "Scope | None") -> None:
        self.node, self.parent = node, parent
        self.bound: dict[str, list[ast.AST]] = defaultdict(list)
        self.outer: set[str] = set()  # Declared global or nonlocal.
        self.read: set[str] = set()

    def owner(self, name: str) -> "Scope | None":
        """The scope whose binding this one sees. A class's names are hidden from the scopes inside it."""
        scope: Scope | None = self
        while scope and not (name in scope.bound and (scope is self or not isinstance(scope.node, ast.ClassDef))):
            scope = scope.parent
        return scope


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.arg):
        return node.arg
    # Definitions, `except ... as`, capture patterns and type parameters.
    name = getattr(node, "name", None) or getattr(node, "rest", None)
    return name if isinstance(name, str) else None


class Names:
    """Walks a module once, and keeps each node's scope and parent."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(tree, None)
        self.nodes: list[tuple[ast.AST, Scope]] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.module)]
        while pending:
            node, scope = pending.pop()
            self.nodes.append((node, scope))
            self.bind(node, scope)
            inner, outside = scope, []
            if isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)):
                inner, outside = Scope(node, scope), getattr(node, "decorator_list", []) + getattr(node, "bases", [])
            elif isinstance(node, ast.arguments):
                outside = node.defaults + node.kw_defaults
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr_context):
                    self.parents[child] = node
                    around = scope.parent or scope if isinstance(node, ast.arguments) else scope
                    pending.append((child, around if child in outside else inner))
        self.is_open = "*" in self.module.bound  # The module gets names that its source does not show.
        for node, scope in self.nodes:
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
                (scope.owner(node.id) or scope).read.add(node.id)
                self.is_open |= node.id in ("globals", "global_enum")

    def bind(self, node: ast.AST, scope: Scope) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            scope.outer.update(node.names)
            for name in node.names if isinstance(node, ast.Global) else []:
                self.module.bound[name].append(node)
        elif name := bound_name(node):
            while isinstance(self.parents.get(node), ast.NamedExpr) and isinstance(scope.node, COMPREHENSIONS):
                scope = scope.parent or self.module
            scope.bound[name].append(node)

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def check(self) -> Found:
        for node, scope in self.nodes:
            if isinstance(node, ast.Name):
                yield from self.check_name(node, scope)
            elif isinstance(node, ast.Call):
                yield from self.check_call(node, scope)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "{" in node.value:
                fields = FIELD.findall(node.value)
                if fields and all(self.is_variable(name, scope) for name in fields) and self.is_final(node, scope):
                    yield node, "missing-f"

    def check_name(self, node: ast.Name, scope: Scope) -> Found:
        name, parent = node.id, self.parents[node]
        if isinstance(node.ctx, ast.Load) and not scope.owner(name):
            if name not in BUILTINS and not name.startswith("__") and not self.may_be_bound(node, scope):
                yield node, "undefined-name"
        elif isinstance(scope.node, FUNCTIONS) and name in scope.bound and name not in scope.outer:
            bindings = scope.bound[name]
            if isinstance(node.ctx, ast.Load) or isinstance(parent, ast.AugAssign):
                in_body = node.lineno >= scope.node.body[0].lineno  # An annotation sees the names outside.
                if in_body and len(bindings) < 20 and not any(self.may_precede(binding, node) for binding in bindings):
                    yield node, "unassigned-local"
            elif isinstance(parent, ast.Assign) and name[0] != "_" and scope.read.isdisjoint((name, "locals")):
                yield node, "unused-variable"

    def may_be_bound(self, node: ast.Name, scope: Scope) -> bool:
        """By a star import, or in a class whose names annotations and first iterables see, or it is a probe."""
        while scope.parent and not isinstance(scope.node, ast.ClassDef):
            scope = scope.parent
        chain = [node, *self.above(node)]
        in_body = any(isinstance(up, FUNCTIONS) and child in up.body for child, up in pairwise(chain))
        handlers = [handler.type for up in chain if isinstance(up, ast.Try) for handler in up.handlers if handler.type]
        probed = any("NameError" in ast.unparse(handler) for handler in handlers)
        return self.is_open or probed or (node.id in scope.bound and not in_body)

    def may_precede(self, binding: ast.AST, use: ast.Name) -> bool:
        statement = self.parents[binding]
        if isinstance(statement, ast.AugAssign):
            return False
        if not isinstance(statement, ast.Assign):
            return True
        if (statement.end_lineno or 0, statement.end_col_offset or 0) <= (use.lineno, use.col_offset):
            return True
        around = set(self.above(use))
        if statement in around:
            return use in ast.walk(statement.targets[-1])
        return any(isinstance(up, ast.For | ast.AsyncFor | ast.While) and up in around for up in self.above(statement))

    def is_variable(self, name: str, scope: Scope) -> bool:
        owner = scope.owner(name)
        return owner is not None and isinstance(owner.bound[name][-1], ast.Name | ast.arg)

    def is_final(self, text: ast.Constant, scope: Scope) -> bool:
        """Whether a string is used as it stands. One that is formatted later, or handed to a router, is a template."""
        parent = self.parents[text]
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
            uses = [node for node in ast.walk(scope.node) if getattr(node, "id", None) == parent.targets[0].id]
            local = isinstance(scope.node, FUNCTIONS)
            return local and all(self.is_shown(use) for use in uses if use is not parent.targets[0])
        return self.is_shown(text)

    def is_shown(self, node: ast.AST) -> bool:
        match parent := self.parents[node]:
            case ast.Return() | ast.Assert():
                return True
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[_], keywords=[]):
                shows = name in ("print", "write", "debug", "info", "warning", "error", "exception", "append", "open")
                return shows or isinstance(self.parents[parent], ast.Raise)
        return False

    def check_call(self, call: ast.Call, scope: Scope) -> Found:
        bindings, skipped = [], 0
        if isinstance(call.func, ast.Name) and (owner := scope.owner(call.func.id)):
            bindings = owner.bound[call.func.id]
        elif isinstance(call.func, ast.Attribute) and getattr(call.func.value, "id", "") == "self":
            method = scope.owner("self")
            if method and method.parent and isinstance(method.parent.node, ast.ClassDef):
                bindings, skipped = method.parent.bound.get(call.func.attr, []), 1
        match bindings:
            case [ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[]) as function]:
                if not fits(call, function.args, skipped):
                    yield call, "wrong-arguments"
                if isinstance(function, ast.AsyncFunctionDef) and self.never_awaited(call, function, scope):
                    yield call, "missing-await"
            case [ast.Name(id=name) as target] if name in BUILTINS and not skipped:
                value = getattr(self.parents[target], "value", None)
                if value is call or isinstance(value, ast.Constant | ast.List | ast.Dict | ast.Set | ast.JoinedStr):
                    yield call, "shadowed-builtin"

    def never_awaited(self, call: ast.Call, function: ast.AST, scope: Scope) -> bool:
        if any(isinstance(node, ast.Yield) for node in ast.walk(function)):
            return False
        uses: list[ast.AST] = [call]
        if isinstance(parent := self.parents[call], ast.Assign) and isinstance(name := parent.targets[0], ast.Name):
            uses = [node for node in ast.walk(scope.node) if getattr(node, "id", None) == name.id and node is not name]
        as_value = ast.Expr | ast.Subscript | ast.If | ast.BinOp | ast.Compare | ast.For | ast.FormattedValue
        return any(isinstance(self.parents[use], as_value) for use in uses[:1])


def fits(call: ast.Call, parameters: ast.arguments, skipped: int) -> bool:
    keywords = {keyword.arg for keyword in call.keywords}
    if None in keywords or any(isinstance(argument, ast.Starred) for argument in call.args):
        return True
    positional, given = [each.arg for each in parameters.posonlyargs + parameters.args], len(call.args) + skipped
    required = positional[given : max(len(positional) - len(parameters.defaults), 0)]
    required += [
        each.arg for each, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True) if not default
    ]
    known = parameters.kwarg or keywords <= {*positional[given:], *(each.arg for each in parameters.kwonlyargs)}
    return bool(known and keywords >= set(required) and (parameters.vararg or given <= len(positional)))
