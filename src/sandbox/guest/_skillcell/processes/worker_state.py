"""What a pool's worker remembers from task to task.

A worker's interpreter ends with its batch. Another may stand in for it only if the tasks left the variables of the
script's modules as they were. The state of the global random generators is carried over.
"""

import os
import pickle
import sys
from types import FunctionType, ModuleType
from typing import Any

from .. import imports

_GENERATORS = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}


def save_generators() -> bytes:
    loaded = [name for name in _GENERATORS if name in sys.modules]
    return pickle.dumps({name: getattr(sys.modules[name], _GENERATORS[name][0])() for name in loaded})


def restore_generators(saved: bytes | None) -> None:
    for name, state in pickle.loads(saved).items() if saved else ():
        getattr(__import__(name, fromlist=["_"]), _GENERATORS[name][1])(state)


class Watch:
    def __init__(self) -> None:
        self._process = os.getcwd(), dict(os.environ)
        self._modules: list[tuple[dict[str, Any], object]] = []
        self._seen: set[str] = set()
        self.note_new_modules()

    def note_new_modules(self) -> None:
        if len(sys.modules) == len(self._seen):
            return
        for name in sys.modules.keys() - self._seen - {"__main__"}:
            namespace = getattr(sys.modules[name], "__dict__", {})
            if name == "__mp_main__" or imports.is_own_code(namespace.get("__file__") or "/lib/"):
                # `runpy` leaves the functions of the main module with globals that are not the module's.
                own = (one.__globals__ for one in _functions(namespace) if one.__module__ == name)
                for variables in {id(one): one for one in (namespace, *own)}.values():
                    self._modules.append((variables, _fingerprint(variables)))
        self._seen = set(sys.modules)

    def has_changed(self) -> bool:
        if self._process != (os.getcwd(), dict(os.environ)):
            return True
        return any(_fingerprint(variables) != before for variables, before in self._modules)


def _functions(namespace: dict[str, Any]) -> list[FunctionType]:
    values = [*namespace.values()]
    values += [member for value in values if isinstance(value, type) for member in vars(value).values()]
    return [one for value in values if type(one := getattr(value, "__func__", value)) is FunctionType]


def _fingerprint(variables: Any) -> dict[str, object]:
    module = variables.get("__name__") or variables.get("__module__")
    return {name: _describe(value, module) for name, value in variables.items() if not name.startswith("__")}


def _describe(value: Any, module: str) -> object:
    if isinstance(value, ModuleType):
        return id(value)
    if isinstance(value, type):
        is_own = value.__module__ == module
        return {name: _pickled(one) for name, one in vars(value).items() if is_own and not name.startswith("__")}
    if type(value) is FunctionType:
        cells = [repr(cell) if "empty" in repr(cell) else cell.cell_contents for cell in value.__closure__ or ()]
        return [_pickled(one) for one in (vars(value), value.__defaults__, *cells)]
    return _pickled(value)


def _pickled(value: object) -> object:
    try:
        return hash(pickle.dumps(value))
    except Exception:
        # Of what cannot be pickled, such as a generator, only a container's size and members can be seen to change.
        members = vars(value) if hasattr(value, "__dict__") else value
        return id(value), repr(members) if isinstance(members, dict | list | set) else None
