"""Makes each SQLite database that stays open one whole file, or tells the host that it is not (see `withheld.ts`)."""

import gc
import os
import sys
from contextlib import closing, suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from .. import host
from ..integers.interpreter import set_on_type
from .files import Live, list_instances

_SIDE_FILES = ("-journal", "-wal", "-shm")
_CACHE = type(lru_cache(print))
# To a connection that nothing else holds: two from its cache, and the one that is being counted.
_OWN_REFERENCES = 3

_sqlite: Any = None
_connections: Live = {}
# The last answer, and the state of the connections and files that it was found for.
_withheld = ""
_found_for: object = None
_is_inspecting = False


def watch(sqlite: Any) -> None:
    global _sqlite
    _sqlite = sqlite
    list_instances(sqlite.Connection, _connections, _statement_cache)
    for name in ("set_authorizer", "set_trace_callback"):
        set_on_type(sqlite.Connection, name, _sparing_ours(getattr(sqlite.Connection, name)))


def _statement_cache(connection: object) -> object:
    """A connection cannot have a weak reference. Its cache can, and has the connection as its `__wrapped__`."""
    return next(part for part in gc.get_referents(connection) if type(part) is _CACHE)


def _sparing_ours(set_callback: Any) -> Any:
    """The notebook's callbacks do not hear of the statements that this module runs."""

    def spare(callback: Any) -> Any:
        return callback and (lambda *args: _sqlite.SQLITE_OK if _is_inspecting else callback(*args))

    def call(self: object, /, *args: object, **options: object) -> None:
        set_callback(self, *map(spare, args), **{name: spare(value) for name, value in options.items()})

    return call


def note_withheld(fields: dict[str, str | bytes]) -> None:
    global _withheld, _found_for, _is_inspecting
    if not _connections:
        return
    if _state() != _found_for:
        _is_inspecting = True
        try:
            paths = [path for connection in _open_connections() for path in _not_whole(connection)]
        finally:
            _is_inspecting = False
        _withheld = "\0".join({path.removeprefix("/work/"): 0 for path in paths})
        # A WAL may be waiting for a query to end, of which nothing shows.
        _found_for = None if any(f"{path}-wal" in paths for path in paths) else _state()
    if _withheld:
        fields["cell/withheld"] = _withheld


def _open_connections() -> list[Any]:
    found = []
    for key, weak in [*_connections.items()]:
        cache: Any = weak()
        try:
            # It and its cache hold each other. Until the collector came, it would keep its transaction and its locks.
            if sys.getrefcount(cache.__wrapped__) == _OWN_REFERENCES and type(cache.__wrapped__) is _sqlite.Connection:
                cache.__wrapped__.close()
            # This fails if it is closed.
            _ = cache.__wrapped__.in_transaction
            found.append(cache.__wrapped__)
        except _sqlite.Error, AttributeError:
            _connections.pop(key, None)
    return found


def _state() -> object:
    """While this stays the same, no database needs another look."""
    files = [os.fstat(int(fd)) for fd in host.request("writing").split()]
    return (
        [(id(connection), connection.in_transaction, connection.total_changes) for connection in _open_connections()],
        [(file.st_ino, file.st_size, file.st_mtime_ns) for file in files],
    )


def _not_whole(connection: Any) -> list[str]:
    found = []
    for _, schema, file in _query(connection, "pragma database_list"):
        if (path := os.fsdecode(file)).startswith("/work/"):
            if not _make_whole(connection, schema.decode(), path):
                found.append(path)
            found += [path + end for end in _SIDE_FILES if os.path.exists(path + end)]
    return found


def _query(connection: Any, statement: str) -> list[Any]:
    """A cursor that is made directly has no `row_factory`."""
    text_factory, connection.text_factory = connection.text_factory, bytes
    try:
        return _sqlite.Cursor(connection).execute(statement).fetchall()
    finally:
        connection.text_factory = text_factory


def _make_whole(connection: Any, schema: str, path: str) -> bool:
    has_log = os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal") > 0
    if not (has_log or connection.in_transaction):
        return True
    if not connection.in_transaction:
        with suppress(_sqlite.Error):
            return _empty_log(connection, schema)
    # With `autocommit=False` there is always a transaction. Only one that has written keeps another from beginning.
    uri = f"file:{quote(os.fsencode(path))}?mode=rw"
    with suppress(_sqlite.Error), closing(_sqlite.Connection(uri, uri=True, timeout=0)) as other:
        other.executescript("begin immediate; rollback")
        return not has_log or _empty_log(other, "main")
    return False


def _empty_log(connection: Any, schema: str) -> bool:
    """Copy a WAL into its database. What was committed after a query that is still being read has to wait for that."""
    name = schema.replace('"', '""')
    [(_, frames, copied)] = _query(connection, f'pragma "{name}".wal_checkpoint(passive)')
    return frames == copied
