"""The state of the process while s2sad compiles."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.compiler_lock import global_compiler_lock

from s2sad.errors import UnsupportedError

_STACK_DEPTH = 50_000  # each interpreted call takes some dozens of Python frames

if hasattr(os, "register_at_fork"):  # a child must not inherit a compiler in mid-flight
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@contextmanager
def compiling() -> Iterator[None]:
    """One thread at a time, with a deep stack and no pauses to collect garbage.

    The lock is Numba's own: each compiler can call the other, so a second lock could deadlock.
    """
    with global_compiler_lock:
        limit, collects = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(max(limit, _STACK_DEPTH))
        gc.disable()
        try:
            yield
        except RecursionError:
            raise UnsupportedError(
                "the program is nested too deeply to compile",
                "Replace deep recursion with a loop, or split very long expressions.",
            ) from None
        finally:
            sys.setrecursionlimit(limit)
            if collects:
                gc.enable()
