"""The bridge to TensorFlow."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from s2sad.bridges.operation import Call, Function, Operation

# Two values for the lengths that a graph leaves open. Both are long, so they share compiled code.
_TRIAL_LENGTHS = (12, 24)


def _result_types(call: Call, tensors: Sequence[Any]) -> list[Any]:
    def trial(length: int) -> Any:
        shapes = ([length if n is None else n for n in t.shape.as_list()] for t in tensors)
        pairs = zip(shapes, tensors, strict=True)
        return call.probe([np.ones(shape, t.dtype.as_numpy_dtype) for shape, t in pairs])

    return [
        tf.TensorSpec(tf.TensorShape(a.shape).most_specific_compatible_shape(b.shape), a.dtype)
        for a, b in zip(*map(trial, _TRIAL_LENGTHS), strict=True)
    ]


def _on_host(function: Function, like: Sequence[Any], *tensors: Any) -> list[Any]:
    def run(*arrays: Any) -> Any:
        results = function(*arrays)
        return results[0] if len(like) == 1 else results

    results = tf.nest.flatten(tf.numpy_function(run, tensors, [one.dtype for one in like]))
    return [tf.ensure_shape(result, one.shape) for result, one in zip(results, like, strict=True)]


def _final(*tensors: Any) -> Any:
    """TensorFlow would take the derivative of a Python callback to be zero."""

    def refuse(*cotangents: Any) -> Any:
        raise RuntimeError("an s2sad bridge has no second derivative")

    return [tf.identity(tensor) for tensor in tensors], refuse


def apply(operation: Operation, arguments: Any) -> Any:
    call, tensors = Call.split(operation, arguments, _is_tensor)
    tensors = [tf.convert_to_tensor(tensor) for tensor in tensors]
    wanted = [tensor.dtype.is_floating for tensor in tensors]
    variables = [tensor for tensor in tensors if tensor.dtype.is_floating]

    def bridge(*inputs: Any) -> Any:
        if tf.executing_eagerly():
            arrays, pull_back = call.forward([np.asarray(t) for t in inputs], wanted)
            results = [tf.convert_to_tensor(array) for array in arrays]
        else:
            like = [tf.TensorSpec((), tf.int32), *_result_types(call, inputs)]
            run = functools.partial(call.forward_in_graph, wanted)
            ticket, *results = _on_host(run, like, *inputs)
            pull_back = None

        def backward(*cotangents: Any) -> Any:
            dense = [
                tf.convert_to_tensor(w) if result.dtype.is_floating else tf.zeros_like(result)
                for w, result in zip(cotangents, results, strict=True)
            ]
            if pull_back:
                found = [tf.convert_to_tensor(g) for g in pull_back(dense) if g is not None]
            else:
                run = functools.partial(call.backward_in_graph, wanted)
                found = _on_host(run, variables, ticket, *inputs, *results, *dense)
            gradients = iter(tf.custom_gradient(_final)(*found, *inputs, *dense))
            return [next(gradients) if flag else None for flag in wanted]

        return results, backward

    return call.nested(tf.custom_gradient(bridge)(*tensors))


def _is_tensor(leaf: Any) -> bool:
    """A variable of Keras is no tensor, but converts to one."""
    return bool(tf.is_tensor(leaf)) or hasattr(leaf, "__tf_tensor__")
