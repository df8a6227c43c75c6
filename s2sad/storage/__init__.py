"""Gives the backward pass the forward values that it names: reuses, recomputes or saves them."""
