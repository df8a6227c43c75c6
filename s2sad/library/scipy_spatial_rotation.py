"""Rotations that are made from differentiated values, kept as matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from s2sad.library.basis import refuse, static
from s2sad.library.instances import StandIn, constructs


class Turn(StandIn):
    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix

    def as_matrix(self) -> Any:
        return self._matrix.copy()

    def inv(self) -> Any:
        return Turn(np.swapaxes(self._matrix, -1, -2))

    def apply(self, vectors: Any, inverse: Any = False) -> Any:
        matrix = self.inv().as_matrix() if inverse else self._matrix
        return (matrix @ np.asarray(vectors)[..., None])[..., 0]

    def __mul__(self, other: Any) -> Any:
        return Turn(self._matrix @ other.as_matrix())

    def __rmul__(self, other: Any) -> Any:
        return Turn(other.as_matrix() @ self._matrix)


def _turn(v: Any, first: Any, second: Any) -> Any:
    """I + first K + second K², where K is the cross product with `v`."""
    if v.shape[-1] != 3:
        raise ValueError("a rotation needs three components, or four for a quaternion")
    x, y, z, zero = v[..., 0], v[..., 1], v[..., 2], np.zeros(v.shape[:-1])
    k = np.stack([zero, -z, y, z, zero, -x, -y, x, zero], -1).reshape((*v.shape[:-1], 3, 3))
    return Turn(np.eye(3) + first[..., None] * k + second[..., None] * (k @ k))


@constructs(Rotation.from_rotvec)
def _from_rotvec(rotvec: Any, degrees: Any = False) -> Any:
    v = np.deg2rad(rotvec) if degrees else np.asarray(rotvec, float)
    square = np.sum(v * v, -1, keepdims=True)
    is_small = square < 1e-4  # the series have derivatives at the identity
    angle = np.sqrt(np.where(is_small, 1, square))
    first = np.where(is_small, 1 - square / 6 + square**2 / 120, np.sin(angle) / angle)
    half = np.sin(angle / 2) / angle
    return _turn(v, first, np.where(is_small, 0.5 - square / 24 + square**2 / 720, 2 * half**2))


@constructs(Rotation.from_quat)
def _from_quat(quat: Any, *, scalar_first: Any = False) -> Any:
    q = np.asarray(quat, float)
    w, v = (q[..., :1], q[..., 1:]) if scalar_first else (q[..., -1:], q[..., :-1])
    square = np.sum(q * q, -1, keepdims=True)
    if np.any(square == 0):
        raise ValueError("Found zero norm quaternions in `quat`.")
    return _turn(v, 2 * w / square, 2 / square)


@constructs(Rotation.from_euler)
def _from_euler(seq: Any, angles: Any, degrees: Any = False) -> Any:
    seq, angles = static(seq, "the axes"), np.atleast_1d(angles)
    Rotation.from_euler(seq, np.zeros(len(seq)))  # raises for a bad sequence
    if static(angles.shape[-1], "the number of angles") != len(seq):
        refuse("`from_euler` needs one angle for each axis", "Add a last axis to the angles.")
    total = Turn(np.eye(3))
    for k, axis in enumerate(seq.lower()):
        turn = _from_rotvec(angles[..., k : k + 1] * np.eye(3)["xyz".index(axis)], degrees)
        total = total * turn if seq.isupper() else turn * total
    return total
