"""CuPy, PyTorch and Numba arrays on a GPU, as the host sees them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from s2sad.frontend.registry import package_of

_CUPY = "cupy", "ndarray"


def is_device_array(x: Any) -> bool:
    kind = type(x)
    if package_of(kind) == "torch":
        return hasattr(kind, "is_cuda") and bool(x.is_cuda)
    return hasattr(kind, "__cuda_ndarray__") or (package_of(kind), kind.__name__) == _CUPY


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Has the array's shape and type. Only Python that asks for the elements gets a copy."""

    def __init__(self, array: Any) -> None:
        if not is_device_array(array):
            raise TypeError("this array is not on a GPU")
        self.original = array.detach() if hasattr(array, "detach") else array
        self.dtype = np.dtype(str(array.dtype).removeprefix("torch."))
        self.shape, self.ndim = tuple(array.shape), array.ndim

    def __len__(self) -> int:
        return len(self.original)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        download = next(n for n in ("copy_to_host", "cpu", "get") if hasattr(self.original, n))
        return np.asarray(getattr(self.original, download)(), dtype)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **keywords: Any) -> Any:
        return getattr(ufunc, method)(*map(_on_host, args), **keywords)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function not in (np.may_share_memory, np.shares_memory):
            return function(*map(_on_host, args), **{k: _on_host(x) for k, x in keywords.items()})
        if not all(isinstance(x, DeviceArray) for x in args):
            return False
        (low, high), (start, stop) = (x._span() for x in args)
        return low < stop and start < high

    def _span(self) -> tuple[int, int]:
        """The addresses that the array lies between."""
        original = self.original
        # An array of the simulator lies in the host's memory.
        layout = getattr(original, "__cuda_array_interface__", None) or original.__array_interface__
        start, size = layout["data"][0], self.dtype.itemsize
        if layout.get("strides") is None:
            return start, start + math.prod(self.shape) * size
        reach = [(n - 1) * step for n, step in zip(self.shape, layout["strides"], strict=True)]
        return start + sum(min(x, 0) for x in reach), start + sum(max(x, 0) for x in reach) + size


def _on_host(x: Any) -> Any:
    if type(x) in (list, tuple):
        return type(x)(map(_on_host, x))
    return np.asarray(x) if isinstance(x, DeviceArray) else x


def left_on_device(x: Any, *dtype: Any) -> Any:
    """What a function for the GPU is given, in place of `np.ascontiguousarray(x)`."""
    return x.original if isinstance(x, DeviceArray) else np.ascontiguousarray(x, *dtype)
