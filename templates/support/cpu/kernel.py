"""The decorators that compile generated functions."""

from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numba

from .compiler import LeanPipeline
from .machine_code import load_machine_code, save_machine_code


def kernel(function):
    """Compiles a function that Python calls. It never returns one of its arguments."""
    compiled = task(function, no_cpython_wrapper=False)
    with suppress(OSError):  # read now, as the file may change before the first call
        text = Path(function.__code__.co_filename).read_bytes()
        compiled._cache = SimpleNamespace(
            cache_path=None,
            load_overload=lambda *args: load_machine_code(function, text, *args),
            save_overload=lambda *args: save_machine_code(function, text, *args),
        )
    return compiled


def task(function, **options):
    """Compiles a function that other compiled code calls."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "nogil": True, **options}
    return numba.njit(
        function, error_model="numpy", pipeline_class=lambda *args: LeanPipeline(*args), **options
    )


def inlined(function, **options):
    return task(function, forceinline=True, **options)
