"""Shortcuts through the stdlib code in which real scripts spend most of their time. They change no result."""

import sys
from types import FunctionType, SimpleNamespace
from typing import Any


def _rebind(function: FunctionType, name: str, value: object) -> None:
    """Give one function another value for a global, and leave the module's own as it is."""
    code, own = function.__code__, f"_{name}_in_{function.__name__}"
    function.__code__ = code.replace(co_names=tuple(own if each == name else each for each in code.co_names))
    function.__globals__[own] = value


def re(module: Any) -> None:
    """Each new pattern's flags are tested against a member of an enum, whose operators are written in Python."""
    _rebind(module._compile, "DEBUG", int(module.DEBUG))


def dataclasses(module: Any) -> None:
    """A dataclass without a docstring gets its signature as one, and `inspect` takes longer than all the rest."""
    inspect, get_annotations = module.inspect, module.annotationlib.get_annotations
    empty = inspect.Parameter.empty

    def signature(cls: Any, annotation_format: Any) -> object:
        init: Any = vars(cls).get("__init__")
        is_generated = hasattr(getattr(init, "__annotate__", None), "__generated_by_dataclasses__")
        is_plain = type(cls) is type and cls.__new__ is object.__new__ and not hasattr(cls, "__signature__")
        if not is_generated or not is_plain or vars(init) or init.__code__.co_kwonlyargcount:
            return inspect.signature(cls, annotation_format=annotation_format)
        annotations = get_annotations(init, format=annotation_format)
        names, given = init.__code__.co_varnames[1 : init.__code__.co_argcount], init.__defaults__ or ()
        if not annotations.keys() >= set(names) or id(empty) in map(id, (*given, *annotations.values())):
            return inspect.signature(cls, annotation_format=annotation_format)
        parts = [f"{name}: {inspect.formatannotation(annotations[name])}" for name in names]
        for at, default in enumerate(given, -len(given)):
            parts[at] += f" = {default!r}"
        return f"({', '.join(parts)})"

    _rebind(module._process_class, "inspect", SimpleNamespace(signature=signature))


def argparse(module: Any) -> None:
    """Each `add_argument` builds two help formatters, only to check its strings and throw the text away."""
    container = module._ActionsContainer
    checks = (container.add_argument.__code__, container._check_help.__code__)
    stock = (
        module.HelpFormatter,
        module.RawDescriptionHelpFormatter,
        module.RawTextHelpFormatter,
        module.ArgumentDefaultsHelpFormatter,
    )
    checkers = {kind: kind(prog="", width=78, color=False) for kind in stock}
    build = module.ArgumentParser._get_formatter

    def _get_formatter(self: Any) -> object:
        caller = sys._getframe(1).f_code
        if (caller is checks[0] or caller is checks[1]) and self.formatter_class in stock:
            return checkers[self.formatter_class]
        return build(self)

    module.ArgumentParser._get_formatter = _get_formatter
