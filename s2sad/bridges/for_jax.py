"""The bridge to JAX."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from s2sad.bridges.operation import Arrays, Call, Function, Operation


def _is_traced(arrays: Sequence[Any]) -> bool:
    return any(isinstance(array, jax.core.Tracer) for array in arrays)


def _on_host(function: Function, like: Sequence[Any], *arrays: Any) -> Any:
    types = [jax.ShapeDtypeStruct(a.shape, jax.dtypes.canonicalize_dtype(a.dtype)) for a in like]

    def typed(*arrays: Any) -> Arrays:
        return [np.asarray(a, t.dtype) for a, t in zip(function(*arrays), types, strict=True)]

    if not _is_traced(arrays):  # JAX would compile a callback anew at each call
        return [jax.numpy.asarray(array) for array in typed(*arrays)]
    return jax.pure_callback(typed, types, *arrays, vmap_method="sequential")


def _forward(call: Call, wanted: list[bool], arrays: Sequence[Any]) -> Any:
    run = functools.partial(call.forward_in_graph, wanted)
    if not _is_traced(arrays):
        return [jax.numpy.asarray(array) for array in run(*arrays)]
    like = call.probe([np.ones(array.shape, array.dtype) for array in arrays])
    return _on_host(run, [np.int32(0), *like], *arrays)


def apply(operation: Operation, arguments: Any) -> Any:
    call, tensors = Call.split(operation, arguments, lambda leaf: isinstance(leaf, jax.Array))

    def plain(*arrays: Any) -> Any:
        return _forward(call, [False] * len(arrays), arrays)[1:]

    def forward(*primals: Any) -> Any:
        arrays = [jax.numpy.asarray(primal.value) for primal in primals]
        wanted = [p.perturbed and p.value.dtype.kind == "f" for p in primals]
        ticket, *results = _forward(call, wanted, arrays)
        flags = [() if flag else None for flag in wanted]  # as containers, they stay static
        return results, (ticket, flags, arrays, results)

    def backward(saved: Any, cotangents: Any) -> Any:
        ticket, flags, arrays, results = saved
        wanted = [flag is not None for flag in flags]
        dense = [
            jax.numpy.zeros_like(result)
            if isinstance(w, jax.custom_derivatives.SymbolicZero)
            else w
            for w, result in zip(cotangents, results, strict=True)
        ]
        run = functools.partial(call.backward_in_graph, wanted)
        like = list(itertools.compress(arrays, wanted))
        gradients = iter(_on_host(run, like, ticket, *arrays, *results, *dense))
        return tuple(next(gradients) if flag else None for flag in wanted)

    bridge = jax.custom_vjp(plain)
    bridge.defvjp(forward, backward, symbolic_zeros=True)
    return call.nested(bridge(*tensors))
