"""The bridge to PyTorch."""

from __future__ import annotations

from typing import Any

import torch

from s2sad.bridges.operation import Call, Function, Operation


class _Bridge(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, call: Call, wanted: list[bool], *tensors: Any) -> Any:
        results, context.pull_back = call.forward([t.numpy(force=True) for t in tensors], wanted)
        context.devices = [tensor.device for tensor in tensors]
        device = next(iter(context.devices), "cpu")
        return tuple(torch.from_numpy(result).to(device) for result in results)

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> Any:
        if torch.is_grad_enabled():
            raise RuntimeError("an s2sad bridge has no second derivative; leave out create_graph")
        gradients = context.pull_back([w.numpy(force=True) for w in cotangents])
        pairs = zip(gradients, context.devices, strict=True)
        return None, None, *(g if g is None else torch.from_numpy(g).to(on) for g, on in pairs)


def apply(operation: Operation, arguments: Any) -> Any:
    call, tensors = Call.split(operation, arguments, torch.is_tensor)
    wanted = [torch.is_grad_enabled() and tensor.requires_grad for tensor in tensors]
    return call.nested(_Bridge.apply(call, wanted, *tensors))


def uncompiled(function: Function) -> Function:
    """`torch.compile` calls it between two graphs, and does not trace into s2sad."""
    disabled: Function = torch.compiler.disable(function)
    return disabled
