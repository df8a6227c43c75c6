"""The bridge to PaddlePaddle."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from s2sad.bridges.operation import Call, Operation


def _array(tensor: Any) -> Any:
    return np.from_dlpack(tensor.detach().cpu())


def _tensor(array: Any, place: Any) -> Any:
    tensor = paddle.from_dlpack(array)
    return tensor if place.is_cpu_place() else tensor.to(place)


class _Bridge(paddle.autograd.PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, call: Call, wanted: list[bool], *tensors: Any) -> Any:
        results, context.pull_back = call.forward([_array(t) for t in tensors], wanted)
        context.places = [tensor.place for tensor in tensors]
        place = context.places[0] if tensors else paddle.CPUPlace()
        outputs = tuple(_tensor(result, place) for result in results)
        context.mark_non_differentiable(*(t for t in outputs if not t.is_floating_point()))
        return outputs

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> Any:
        if paddle.is_grad_enabled():
            raise RuntimeError("an s2sad bridge has no second derivative; leave out create_graph")
        gradients = context.pull_back([w if w is None else _array(w) for w in cotangents])
        pairs = zip(gradients, context.places, strict=True)
        return tuple(g if g is None else _tensor(g, place) for g, place in pairs)


def apply(operation: Operation, arguments: Any) -> Any:
    call, tensors = Call.split(operation, arguments, paddle.is_tensor)
    wanted = [paddle.is_grad_enabled() and not tensor.stop_gradient for tensor in tensors]
    return call.nested(_Bridge.apply(call, wanted, *tensors))
