"""The queues, pipes, locks, values and manager of `multiprocessing`, over the state in `sharing.py`."""

import errno
import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterator
from multiprocessing.context import get_spawning_popen
from types import SimpleNamespace
from typing import Any, NoReturn

from .. import host, threads
from .sharing import Flag, Mailbox, Memory, Permits, Shared, dumps


def unsupported(name: str) -> NoReturn:
    host.refuse("subprocess", f"multiprocessing's {name}")
    raise OSError(errno.ENOSYS, f"The sandbox does not have multiprocessing's {name}")


class Queue:
    __class_getitem__ = classmethod(lambda cls, _item: cls)

    def __init__(self, maxsize: int = 0) -> None:
        self._shared, self._closed = Shared(Mailbox(maxsize)), False

    def _call(self, name: str, *args: object) -> Any:
        if self._closed:
            raise ValueError(f"Queue {self!r} is closed")
        return Shared.call(self._shared, name, *args)

    def put(self, obj: object, block: bool = True, timeout: float | None = None) -> None:
        self._call("put", dumps(obj), timeout if block else 0)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        return pickle.loads(self._call("get", timeout if block else 0))

    def put_nowait(self, obj: object) -> None:
        self.put(obj, False)

    def get_nowait(self) -> Any:
        return self.get(False)

    def qsize(self) -> int:
        return self._shared.call("size")

    def empty(self) -> bool:
        return not self._shared.call("poll", 0)

    def full(self) -> bool:
        return self._shared.call("full")

    def close(self) -> None:
        self._closed = True

    def join_thread(self) -> None:
        """No thread feeds this queue: `put` has done it all."""

    cancel_join_thread = join_thread


class JoinableQueue(Queue):
    def task_done(self) -> None:
        self._shared.call("task_done")

    def join(self) -> None:
        self._shared.call("join")


class Connection:
    """One end of a pipe."""

    def __init__(self, incoming: Shared | None, outgoing: Shared | None) -> None:
        self._incoming, self._outgoing, self.closed = incoming, outgoing, False
        self.readable, self.writable = bool(incoming), bool(outgoing)
        if outgoing:
            outgoing.call("open", os.getpid())

    def __getstate__(self) -> object:
        child: Any = get_spawning_popen()
        if not child:
            unsupported("pipes that are sent to a running process")
        if self._outgoing and not self.closed:
            self._outgoing.call("open", child.pid)
            child.pipes.append(self._outgoing)
        return vars(self)

    def _end(self, end: Shared | None, only: str) -> Shared:
        if self.closed or not end:
            raise OSError("handle is closed" if self.closed else f"connection is {only}-only")
        return end

    def send_bytes(self, buf: Any, offset: int = 0, size: int | None = None) -> None:
        self._end(self._outgoing, "read").call("put", bytes(buf)[offset:][:size], None)

    def recv_bytes(self) -> bytes:
        return self._end(self._incoming, "write").call("get", None)

    def send(self, obj: object) -> None:
        self.send_bytes(dumps(obj))

    def recv(self) -> Any:
        return pickle.loads(self.recv_bytes())

    def poll(self, timeout: float | None = 0.0) -> bool:
        return self._end(self._incoming, "write").call("poll", timeout)

    def fileno(self) -> NoReturn:
        unsupported("Connection.fileno")

    def close(self) -> None:
        if self._outgoing and not self.closed:
            self._outgoing.call("close", os.getpid())
        self.closed = True

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def Pipe(duplex: bool = True) -> tuple[Connection, Connection]:
    there, back = Shared(Mailbox()), Shared(Mailbox()) if duplex else None
    return Connection(there, back), Connection(back, there)


class Semaphore:
    def __init__(self, value: int = 1, most: int | None = None) -> None:
        self._shared = Shared(Permits(value, most))

    def acquire(self, block: bool = True, timeout: float | None = None, *, blocking: bool = True) -> bool:
        """A manager's locks call the first argument `blocking`."""
        return self._shared.call("acquire", timeout if block and blocking else 0)

    def release(self) -> None:
        self._shared.call("release")

    def get_value(self) -> int:
        return self._shared.call("count")

    def locked(self) -> bool:
        return not self.get_value()

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *_exception: object) -> None:
        self.release()


def BoundedSemaphore(value: int = 1) -> Semaphore:
    return Semaphore(value, value)


class Lock(Semaphore):
    def __init__(self) -> None:
        super().__init__(1, 1)


class RLock(Lock):
    _owner: tuple[int, int] | None = None
    _depth = 0

    def acquire(self, block: bool = True, timeout: float | None = None, *, blocking: bool = True) -> bool:
        if self._owner != (me := (os.getpid(), threads.ident)):
            if not super().acquire(block and blocking, timeout):
                return False
            self._owner, self._depth = me, 0
        self._depth += 1
        return True

    def release(self) -> None:
        if self._owner != (os.getpid(), threads.ident):
            raise AssertionError("attempt to release recursive lock not owned by thread")
        self._depth -= 1
        if not self._depth:
            self._owner = None
            super().release()


class Event:
    def __init__(self) -> None:
        self._shared = Shared(Flag())

    def set(self) -> None:
        self._shared.call("set", True)

    def clear(self) -> None:
        self._shared.call("set", False)

    def wait(self, timeout: float | None = None) -> bool:
        return self._shared.call("wait", timeout)

    def is_set(self) -> bool:
        return self.wait(0)


def _forward(*prefix: str) -> Callable[..., Any]:
    return lambda self, *args: Shared.call(self._shared, *prefix, *args)


class Value:
    def __init__(self, typecode_or_type: Any, *args: object, lock: Any = True, _length: int | None = None) -> None:
        from multiprocessing.sharedctypes import typecode_to_type  # pyright: ignore[reportAttributeAccessIssue]

        kind: Any = typecode_to_type.get(typecode_or_type, typecode_or_type)
        if not isinstance(getattr(kind, "_type_", None), str):
            unsupported("shared structures")
        self._shared, self._lock = Shared(Memory(kind, _length, args)), RLock() if lock in (True, None) else lock

    value = property(_forward("use", "__getattribute__", "value"), _forward("use", "__setattr__", "value"))

    def get_lock(self) -> Any:
        return self._lock

    def get_obj(self) -> NoReturn:
        unsupported("shared memory")

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        return self._lock.acquire(block, timeout)

    def release(self, *_exception: object) -> None:
        self._lock.release()

    __enter__, __exit__ = acquire, release


class Array(Value):
    def __init__(self, typecode_or_type: Any, size_or_initializer: Any, *, lock: Any = True) -> None:
        values = () if isinstance(size_or_initializer, int) else tuple(size_or_initializer)
        super().__init__(typecode_or_type, *values, lock=lock, _length=len(values) or size_or_initializer or 0)

    __len__, __getitem__, __setitem__ = (_forward("use", f"__{name}__") for name in ("len", "getitem", "setitem"))

    def __buffer__(self, _flags: int) -> NoReturn:
        unsupported("shared memory")


class _Proxy:
    def __init__(self, subject: object) -> None:
        self._shared = Shared(subject)

    __str__, _getvalue = _forward("__repr__"), _forward("copy")


class ListProxy(_Proxy):
    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self[:] = sorted(self._getvalue(), key=key, reverse=reverse)  # pyright: ignore[reportIndexIssue]

    def __iadd__(self, items: object) -> Any:
        self._shared.call("extend", items)
        return self


class DictProxy(_Proxy):
    def __iter__(self) -> Iterator[object]:
        return iter(self._shared.call("keys"))

    def update(self, other: Any = (), /, **items: object) -> None:
        self._shared.call("update", dict(other, **items))


_COMMON = "__contains__ __delitem__ __getitem__ __len__ __setitem__ clear copy pop"
for _kind, _names in (
    (ListProxy, f"{_COMMON} __add__ __mul__ append count extend index insert remove reverse"),
    (DictProxy, f"{_COMMON} __or__ get items keys popitem setdefault values"),
):
    for _name in _names.split():
        setattr(_kind, _name, _forward(_name))


class Namespace:
    def __init__(self, **fields: object) -> None:
        vars(self)["_shared"] = Shared(SimpleNamespace(**fields))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._shared.call("__getattribute__", name)

    __setattr__, __delattr__ = _forward("__setattr__"), _forward("__delattr__")

    def __str__(self) -> str:
        fields = sorted(self._shared.call("__getattribute__", "__dict__").items())
        return f"Namespace({', '.join(f'{name}={value!r}' for name, value in fields)})"


class _ManagedValue(Namespace):
    def __init__(self, typecode: str, value: object, lock: bool = True) -> None:
        super().__init__(value=value)

    def get(self) -> object:
        return self.value

    def set(self, value: object) -> None:
        self.value = value


class Manager:
    """Its objects live in the process that made it, so there is no server to start or to shut down."""

    Queue = JoinableQueue = JoinableQueue
    Lock, RLock, Semaphore, Event, Namespace, Value = Lock, RLock, Semaphore, Event, Namespace, _ManagedValue
    BoundedSemaphore, Pool = staticmethod(BoundedSemaphore), multiprocessing.Pool

    def __init__(self) -> None:
        # It takes a process's number, and so changes the names of those that follow.
        multiprocessing.Process()

    def list(self, items: Any = (), /) -> ListProxy:
        return ListProxy(pickle.loads(dumps([*items])))

    def dict(self, items: Any = (), /, **more: object) -> DictProxy:
        return DictProxy(pickle.loads(dumps(dict(items, **more))))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        unsupported(f"Manager.{name}")

    def __enter__(self) -> Any:
        return self

    def shutdown(self, *_exception: object) -> None:
        return None

    __exit__ = shutdown


SimpleQueue = Queue
