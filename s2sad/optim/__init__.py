"""Optimisers over nested parameters."""

from s2sad.optim.methods import SGD, Adam, AdamW, Momentum
from s2sad.optim.optimizer import Optimizer

__all__ = ["SGD", "Adam", "AdamW", "Momentum", "Optimizer"]
