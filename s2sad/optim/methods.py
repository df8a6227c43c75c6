"""The update rules. Each follows PyTorch's definition."""

from __future__ import annotations

import math
from typing import Any, Unpack

from s2sad.optim import kernels
from s2sad.optim.optimizer import Optimizer, Options, require_range


class SGD(Optimizer):
    """Gradient descent."""

    _kernel = staticmethod(kernels.descent)

    def _settings(self, rate: float, step: int) -> tuple[float, ...]:
        return (rate,)


class Momentum(Optimizer):
    """Gradient descent along `velocity = momentum * velocity + gradient`."""

    _kernel = staticmethod(kernels.momentum)
    _averages = 1

    def __init__(
        self, params: Any, learning_rate: float, momentum: float = 0.9, **options: Unpack[Options]
    ) -> None:
        super().__init__(params, learning_rate, **options)
        self.momentum = require_range("momentum", momentum, below=1)

    def _settings(self, rate: float, step: int) -> tuple[float, ...]:
        return rate, self.momentum


class Adam(Optimizer):
    """Steps by the mean of recent gradients over their root mean square."""

    _kernel = staticmethod(kernels.adam)
    _averages = 2
    weight_decay = 0.0

    def __init__(
        self,
        params: Any,
        learning_rate: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(params, learning_rate, **options)
        self.betas = tuple(require_range("betas", beta, below=1) for beta in betas)
        if not eps > 0:
            raise ValueError(f"eps must be positive, not {eps}")
        self.eps = eps

    def _settings(self, rate: float, step: int) -> tuple[float, ...]:
        beta1, beta2 = self.betas
        corrected, correction2 = rate / (1 - beta1**step), 1 / math.sqrt(1 - beta2**step)
        kept = 1 - rate * self.weight_decay
        return corrected, 1 - beta1, beta2, 1 - beta2, correction2, self.eps, kept


class AdamW(Adam):
    """Adam that also shrinks the parameters by `learning_rate * weight_decay` at each step."""

    def __init__(
        self,
        params: Any,
        learning_rate: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(params, learning_rate, betas, eps, **options)
        self.weight_decay = require_range("weight_decay", weight_decay)
