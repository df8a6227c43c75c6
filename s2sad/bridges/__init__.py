"""NumPy functions as differentiable operations of other frameworks, each imported on use.

The operation takes the function's own arguments. Tensors may be nested in containers, and anything
else is passed on as it is. Its results are tensors. It has first derivatives, in reverse mode.
"""

from __future__ import annotations

import functools

from s2sad.bridges.operation import Function, Operation


def to_torch(fn: Function) -> Function:
    """`fn` as an operation of PyTorch."""
    from s2sad.bridges import for_torch

    return for_torch.uncompiled(_named(for_torch.apply, Operation(fn)))


def to_paddle(fn: Function) -> Function:
    """`fn` as an operation of PaddlePaddle."""
    from s2sad.bridges import for_paddle

    return _named(for_paddle.apply, Operation(fn))


def to_jax(fn: Function, *, like: Function | None = None) -> Function:
    """`fn` as an operation of JAX.

    While JAX traces, `fn` is called on arrays of ones to learn the shapes and types of its results.
    Where that will not do, pass `like`, which takes the same arguments and returns such results.
    """
    from s2sad.bridges import for_jax

    return _named(for_jax.apply, Operation(fn, like))


def to_tensorflow(fn: Function, *, like: Function | None = None) -> Function:
    """`fn` as an operation of TensorFlow. `like` serves `tf.function`, as in `to_jax`."""
    from s2sad.bridges import for_tensorflow

    return _named(for_tensorflow.apply, Operation(fn, like))


def _named(apply: Function, operation: Operation) -> Function:
    @functools.wraps(operation.function, updated=())
    def bridged(*args: object, **keywords: object) -> object:
        return apply(operation, (args, keywords))

    return bridged
