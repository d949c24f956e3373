"""Attributes that have one value for a script's own code, and their real one for libraries."""

import functools
from collections.abc import Callable
from sys import _getframe
from types import ModuleType
from typing import Any

from .callers import is_own_lookup
from .interpreter import set_on_type


class StandIn(functools.partial[Any]):
    """Calls a replacement, and passes for the original in all else: it is equal to it, and has its attributes."""

    __wrapped__: Any

    def __new__(cls, original: Any, replacement: Callable[..., Any], **attributes: object) -> Any:
        self = super().__new__(cls, replacement)
        vars(self).update(attributes, __wrapped__=original, __doc__=original.__doc__)
        vars(self)["__module__"] = getattr(original, "__module__", None)
        return self

    @property
    def __class__(self) -> type:  # pyright: ignore[reportIncompatibleMethodOverride]
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __get__(self, _instance: object, _owner: object = None) -> Any:
        return self

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce_ex__(self, _protocol: object) -> Any:
        return _stand_in_for, (self.__wrapped__,)

    # The rest is for an original that is a class.
    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__wrapped__)

    def __subclasscheck__(self, subclass: type) -> bool:
        return issubclass(subclass, self.__wrapped__)

    def __getitem__(self, parameters: object) -> Any:
        return self.__wrapped__[parameters]

    def __or__(self, other: object) -> Any:
        return self.__wrapped__ | other

    def __ror__(self, other: object) -> Any:
        return other | self.__wrapped__


_stand_ins: dict[object, StandIn] = {}


def stand_in(original: Any, replacement: Callable[..., Any], **attributes: object) -> StandIn:
    """A function with several names has one stand-in, so that they stay the same object."""
    return _stand_ins.setdefault(original, StandIn(original, replacement, **attributes))


def _stand_in_for(original: object) -> object:
    return _stand_ins.get(original, original)


def split_module(module: ModuleType, own_values: dict[str, object]) -> None:
    """Give the script's own code these values for a module's attributes, for as long as nothing else is assigned."""
    namespace = vars(module)

    def no_attribute(_module: ModuleType, name: str) -> object:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    members: dict[str, object] = {name: _module_property(namespace, name, value) for name, value in own_values.items()}
    # Without a `__getattr__`, the interpreter comes to read a module's dictionary directly, past its properties.
    if "__getattr__" not in namespace:
        members["__getattr__"] = no_attribute
    # A class has a `__module__`, which a module must not inherit.
    module.__class__ = type("module", (type(module),), {"__module__": property(), **members})


def _module_property(namespace: dict[str, Any], name: str, own_value: object) -> property:
    real = namespace[name]

    def get(_module: ModuleType) -> object:
        try:
            value = namespace[name]
        except KeyError:
            raise AttributeError(name) from None
        return own_value if value is real and is_own_lookup(_getframe(1), name) else value

    def assign(_module: ModuleType, value: object) -> None:
        namespace[name] = real if value is own_value else value

    return property(get, assign, lambda _module: namespace.pop(name))


class _SplitMethod:
    def __init__(self, name: str, real: Any, own: Any) -> None:
        self.name, self.bind_real, self.bind_own = name, real.__get__, own.__get__

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return (self.bind_own if is_own_lookup(_getframe(1), self.name) else self.bind_real)(instance, owner)


def split_method(owner: type, name: str, adapt: Callable[[Any], Callable[..., Any]]) -> None:
    """Give the script's own code `adapt(method)` for a method, if the class itself defines it."""
    if real := vars(owner).get(name):
        set_on_type(owner, name, _SplitMethod(name, real, functools.wraps(real)(adapt(real))))


def replace(owner: Any, name: str, adapt: Callable[[Any], Callable[..., Any]]) -> None:
    """Replace a function of a class or a module for every caller."""
    real = getattr(owner, name)
    (set_on_type if isinstance(owner, type) else setattr)(owner, name, functools.wraps(real)(adapt(real)))
