"""Keeps a kernel's machine code beside its module.

Numba's own cache crashes on a damaged file, fails on a full disk, and loads the whole compiler.
"""

import hashlib
import pickle
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import numba
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps as numba_dumps


def machine_code_path(function, text, signature, context):
    """Named by all that the code depends on, so that it is never stale."""
    module = Path(function.__code__.co_filename)
    key = (function.__qualname__, signature, sys.version, numba.__version__)
    text += repr((key, context.codegen().magic_tuple())).encode()
    return module.parent / "__pycache__" / f"{module.stem}.{hashlib.sha256(text).hexdigest()[:16]}"


def load_machine_code(function, text, signature, context):
    with suppress(OSError):
        content = machine_code_path(function, text, signature, context).read_bytes()
        if content[:32] == hashlib.sha256(content[32:]).digest():
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *pickle.loads(content[32:]))
    return None


def save_machine_code(function, text, signature, compiled):
    if compiled.library.has_dynamic_globals:
        return
    content = numba_dumps(compiled._reduce())
    with suppress(OSError):
        path = machine_code_path(function, text, signature, compiled.target_context)
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            unfinished.write_bytes(hashlib.sha256(content).digest() + content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
