"""Pickles the user's functions by value, with their source and the values that they capture."""

from __future__ import annotations

import io
import pickle
import sys
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

import cloudpickle

from s2sad.derivative import Derivative
from s2sad.errors import UnsupportedError
from s2sad.frontend import registry
from s2sad.frontend.source import Source, set_source, source_of


def _is_installed(function: FunctionType) -> bool:
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    folders = PurePath(function.__code__.co_filename).parts
    is_known = package in registry.TRUSTED or package in sys.stdlib_module_names
    return is_known or "site-packages" in folders or "dist-packages" in folders


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: list[tuple[CodeType, Source]] = []

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Derivative):  # in two steps, as its function may refer back to it
            return object.__new__, (Derivative,), thing.__getstate__()
        if type(thing) is not FunctionType or _is_installed(thing):
            return super().reducer_override(thing)
        with suppress(UnsupportedError, SyntaxError):  # without source, it can still be called
            self.sources.append((thing.__code__, source_of(thing)))
        return self._dynamic_function_reduce(thing)


def dumps(function: Any) -> bytes:
    pickler = _Pickler(file := io.BytesIO())
    pickler.dump(function)
    pickler.dump(pickler.sources)  # by the same pickler, so that these are the same code objects
    return file.getvalue()


def loads(content: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(content))
    function = unpickler.load()
    for code, source in unpickler.load():
        set_source(code, source)
    return function


class Packed:
    """Is unpickled as the function itself."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.function
        if isinstance(function, MethodType) and _is_importable(type(function.__self__)):
            # The object travels in the outer pickle, where others may refer to it too.
            return _method, (Packed(function.__func__), function.__self__)
        return loads, (dumps(function),)


def _method(function: Any, instance: object) -> MethodType:
    return MethodType(function, instance)


def _is_importable(kind: type) -> bool:
    return kind.__module__ != "__main__" and "<locals>" not in kind.__qualname__
