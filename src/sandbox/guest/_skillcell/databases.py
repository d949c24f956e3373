"""Leaves each SQLite database as one file that holds what was committed, and nothing else."""

import os
from contextlib import closing, suppress
from itertools import chain
from sqlite3 import Connection, Error
from urllib.parse import quote

_HEADER = b"SQLite format 3\0"
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_SIDE_FILES = ("-journal", "-wal", "-shm")


def recover_all() -> None:
    """Do for a script that was cut off what the next program to open its databases would do.

    Its connections may have stopped in the middle of a call, so they are left alone. SQLite's files can be recovered
    whenever it stops, and that holds for this function too.
    """
    for folder, _, names in chain(os.walk("/work"), os.walk("/tmp")):
        for name in sorted({name.removesuffix(end) for name in names for end in _SIDE_FILES if name.endswith(end)}):
            with suppress(OSError, Error):
                if _is_open(path := f"{folder}/{name}"):
                    _recover(path)


def _is_open(path: str) -> bool:
    status = os.stat(path)
    for fd in range(3, 256):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(fd)):
                return os.pread(fd, len(_HEADER), 0) in (_HEADER, b"")
    return False


def _drop_uncommitted(wal: str) -> None:
    """Cut a WAL after its last commit. If it has filled the room for files, that makes room to copy the rest back."""
    with suppress(FileNotFoundError), open(wal, "r+b", buffering=0) as file:
        frame_bytes = _FRAME_HEADER_BYTES + int.from_bytes(os.pread(file.fileno(), 4, 8), "big")
        for start in reversed(range(_WAL_HEADER_BYTES, file.seek(0, os.SEEK_END) - frame_bytes + 1, frame_bytes)):
            # Only a frame that ends a transaction has the size of the database.
            if any(os.pread(file.fileno(), 4, start + 4)):
                file.truncate(start + frame_bytes)
                return
        file.truncate(0)


def _recover(path: str) -> None:
    _drop_uncommitted(f"{path}-wal")
    # The script's connection still has its locks, which this VFS ignores. Without locks, a WAL needs exclusive mode.
    with closing(Connection(f"file:{quote(path)}?vfs=unix-none", uri=True)) as database:
        database.execute("pragma locking_mode = exclusive")
        database.execute("pragma schema_version")
    # Closing removes a WAL once all of it is in the database. A journal that is still there has nothing to undo.
    if not os.path.exists(f"{path}-wal"):
        for end in _SIDE_FILES:
            with suppress(FileNotFoundError):
                os.remove(path + end)
