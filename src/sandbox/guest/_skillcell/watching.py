"""Stand-ins for what differs between runs, for code that runs ahead of any run."""

import os
import posix
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

# With a common one, code that seeds a generator could leave it as it was.
UNLIKELY_SEED = 0x9E3779B1
EVERY_VARIABLE = b"="
_environ: Any = os.environ


@contextmanager
def replaced(owner: Any, name: str, value: object) -> Generator[None]:
    old = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, old)


class _Noting(dict[bytes, bytes]):
    noted: set[bytes]

    def __getitem__(self, name: bytes) -> bytes:
        self.noted.add(name)
        return super().__getitem__(name)

    def get(self, name: bytes, default: Any = None) -> Any:
        self.noted.add(name)
        return super().get(name, default)

    def __setitem__(self, name: bytes, value: bytes) -> None:
        self.noted.add(name)
        super().__setitem__(name, value)

    def __delitem__(self, name: bytes) -> None:
        self.noted.add(name)
        super().__delitem__(name)

    def __iter__(self) -> Iterator[bytes]:
        self.noted.add(EVERY_VARIABLE)
        return super().__iter__()

    def __len__(self) -> int:
        self.noted.add(EVERY_VARIABLE)
        return super().__len__()

    def items(self) -> Any:
        self.noted.add(EVERY_VARIABLE)
        return super().items()


@contextmanager
def noting_variables(noted: set[bytes]) -> Generator[None]:
    """Add to `noted` the name of each variable that is read or set. Those that are set stay so."""
    variables = _Noting(_environ._data)
    variables.noted = noted
    references = sys.getrefcount(variables)
    with (
        replaced(os.environ, "_data", variables),
        replaced(os.environb, "_data", variables),
        replaced(posix, "environ", variables),
    ):
        yield
    if sys.getrefcount(variables) != references:
        # As after `copy.copy(os.environ)`. What holds the stand-in will see none of a run's variables.
        noted.add(EVERY_VARIABLE)
    _environ._data.clear()
    _environ._data.update(dict[bytes, bytes].items(variables))
