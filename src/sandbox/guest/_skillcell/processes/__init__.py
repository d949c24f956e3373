"""`multiprocessing` and process pools.

A process is a fresh interpreter, which runs to its end while its parent waits (see `children.py`). It does not sleep,
print or touch a shared object for real: it records a *timeline* of these (`recording.py`). A thread of the parent then
plays that back (`playback.py`), so the scheduler in `threads/` orders processes just as it does threads.
"""
