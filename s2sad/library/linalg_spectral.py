"""Orthogonal factorisations of one matrix, and what is built on them, with their reverse rules.

Vectors that belong to a repeated value have no derivative. A rule cannot know whether the rest of
the program makes up for that, so it gives NaN.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.library.basis import is_known, operation, tabulate
from s2sad.library.linalg_basis import (
    blank,
    decided,
    detached,
    diagonal,
    epsilon,
    halved_lower,
    identity,
    largest,
    mirrored,
    strict_product,
    triangle,
    with_rule,
)
from s2sad.library.linalg_factors import factored_solve, pivoted, signed_logarithm, triangular_solve
from s2sad.library.routines import routine


def resolution(values: Any) -> Any:
    """Dividing by a difference below this would leave under a third of the digits."""
    return epsilon(values) ** (2 / 3) * largest(values)


def over_gap(numerator: Any, gap: Any, least: Any) -> Any:
    """The quotient, or NaN if the gap is under `least`. It is linear in the numerator.

    A zero numerator still gives zero unless the gap is zero too. So a program can use some vectors
    while others, which it ignores, are lost in rounding.
    """
    quotient = operation("chain", numerator, 1 / np.where(np.abs(gap) > least, gap, np.nan))
    return quotient + strict_product(numerator, np.where(gap == 0, np.nan, detached(gap) * 0))


def over_differences(numerator: Any, values: Any) -> Any:
    """`numerator[i, j] / (values[j] - values[i])`, with a zero diagonal."""
    own = identity(numerator) == 1
    gaps = np.where(own, 1 + 2 * largest(values), values - values[:, None])
    return np.where(own, 0, over_gap(numerator, gaps, resolution(values)))


def _eigh_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    (values, rows, _), (d_values, d_rows, _) = outputs, d_outputs
    right = 0 if d_values is None else strict_product(d_values[:, None], rows)
    if d_rows is not None:
        right = right + over_differences(rows @ d_rows.T, values) @ rows
    full = rows.T @ right
    folded = halved_lower(full + full.T)
    return folded if inputs[1] else folded.T, None


_eigh = routine("symmetric_eigenpairs", _eigh_rule)
_eigh_as_scipy = routine("symmetric_eigenpairs_by_twisting", _eigh_rule)


def eigh(a: Any, lower: bool, as_scipy: bool = False) -> Any:
    """Values and vectors, from one triangle, and whether they were found."""
    values, rows, succeeded = blank(len(a), a.dtype), blank(a.shape, a.dtype), blank(1, bool)
    (_eigh_as_scipy if as_scipy else _eigh)((a, lower), (values, rows, succeeded))
    return values, rows.T, succeeded[0]


def is_tall(a: Any) -> Any:
    return decided(a.shape[-2] > a.shape[-1])


def _shorter_side(a: Any) -> Any:
    tall = is_tall(a)
    return a.shape[tall] if is_known(tall) else min(a.shape)


def _turning(vectors: Any, d_vectors: Any, values: Any) -> Any:
    """What the singular vectors of one side add to `u.T @ d_a @ v`, or to its transpose."""
    k = len(values)
    along = vectors[:, :k].T @ d_vectors[:, :k]
    own, least = identity(along) == 1, resolution(values)
    apart = over_differences(along, values)
    sums = np.where(own, 1 + 2 * largest(values), values + values[:, None])
    together = np.where(own, 0, over_gap(along, sums, least))
    return 0.5 * (apart + apart.T + together - together.T)


def _leaving(vectors: Any, d_vectors: Any, values: Any) -> Any:
    """On the longer side, the part of `d_a @ v` that lies outside the span of the vectors."""
    k = len(values)
    first, d_first = vectors[:, :k], d_vectors[:, :k]
    outside = d_first - first @ (first.T @ d_first)
    if is_tall(vectors[:k].T):
        rest, d_rest = vectors[:, k:], d_vectors[:, k:]
        # Two or more vectors of a null space can turn into each other as LAPACK pleases.
        turns = rest.T @ d_rest
        unknown = np.where(identity(turns) == 1, 0, operation("chain", turns, np.nan))
        outside = outside - rest @ (d_rest.T @ first) + np.sum(unknown)
    return over_gap(outside, values, resolution(values))


def _svd_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    (left, values, v, _), (d_left, d_values, d_v, _) = outputs, d_outputs
    a, u, k = inputs[0], left.T, len(values)
    right = np.zeros((k, len(v)), a.dtype)
    if d_values is not None:
        right += strict_product(d_values[:, None], v[:, :k].T)
    if d_left is not None:
        right += _turning(u, d_left.T, values) @ v[:, :k].T
    if d_v is not None:
        right += _turning(v, d_v, values).T @ v[:, :k].T
        if is_tall(a.T):
            right += _leaving(v, d_v, values).T
    d_a = u[:, :k] @ right
    if d_left is not None and is_tall(a):
        d_a += _leaving(u, d_left.T, values) @ v[:, :k].T
    return (d_a,)


_svd = routine("singular_triplets", _svd_rule)


def svd(a: Any, full: bool = False) -> Any:
    """As `np.linalg.svd`, and whether it converged."""
    (m, n), k = a.shape, _shorter_side(a)
    left, v = blank((m if full else k, m), a.dtype), blank((n, n if full else k), a.dtype)
    values, succeeded = blank(k, a.dtype), blank(1, bool)
    _svd((a,), (left, values, v, succeeded))
    return left.T, values, v.T, succeeded[0]


def _qr_rule(inputs: Any, outputs: Any, d_outputs: Any) -> Any:
    a, q, r, k = inputs[0], outputs[0].T, outputs[1], len(outputs[1])
    d_q = np.zeros_like(q) if d_outputs[0] is None else d_outputs[0].T
    d_r = np.zeros_like(r) if d_outputs[1] is None else triangle(d_outputs[1], False)
    d_a = np.empty_like(a)
    if is_tall(a.T):
        d_q, d_a[:, k:] = d_q + a[:, k:] @ d_r[:, k:].T, q @ d_r[:, k:]
    square = r[:, :k]
    turned = d_q + q @ mirrored(square @ d_r[:, :k].T - d_q.T @ q)
    # A column that depends on those before it leaves the factors with no derivative.
    scales = epsilon(r) ** (2 / 3) * np.max(np.abs(detached(square)), axis=0, initial=0)
    square = square + np.where(np.abs(diagonal(square)) > scales, 0, scales * np.nan)
    d_a[:, :k] = triangular_solve(square, turned.T, False).T
    return (d_a,)


_qr = routine("qr_factors", _qr_rule)


def qr(a: Any) -> Any:
    k = _shorter_side(a)
    rows, r = blank((k, len(a)), a.dtype), blank((k, a.shape[1]), a.dtype)
    _qr((a,), (rows, r))
    return rows.T, r


def _pseudo_inverse_rule(a: Any, x: Any, d_x: Any) -> Any:
    return _golub_pereyra(a, x, d_x) if is_tall(a) else _golub_pereyra(a.T, x.T, d_x.T).T.copy()


def _golub_pereyra(a: Any, x: Any, d_x: Any) -> Any:
    """Arranged so that no product is larger than a tall `a`."""
    inner, gram = d_x @ x.T, x @ x.T
    rows = (d_x.T - a @ inner.T) @ gram
    columns = x.T @ inner.T
    return rows + columns - columns @ (x @ a) - x.T @ inner


_with_pseudo_inverse_rule = with_rule(_pseudo_inverse_rule)


def _inverted(factors: Any, kept: Any) -> Any:
    u, values, vh, _ = factors
    return vh.T @ (np.where(kept, 1 / values, 0)[:, None] * u.T)


def pseudo_inverse(a: Any, relative: Any, absolute: Any) -> Any:
    """The inverse without the singular values up to a cutoff, the rank, and whether it converged.

    A `relative` cutoff of None is the level of rounding.
    The rule holds even where singular values repeat, but not if more than rounding is cut off.
    Then the derivative goes through the factors.
    """
    found = _, values, _, succeeded = svd(detached(a))
    rounding = epsilon(a) * max(a.shape)
    kept = values > absolute + (rounding if relative is None else relative) * largest(values)
    mild = relative is None or (is_known(relative) and relative < 10 * epsilon(a))
    mild = mild and is_known(absolute) and absolute == 0
    if mild or not np.any(~kept & (values > rounding * largest(values))):
        inverse = _with_pseudo_inverse_rule(_inverted(found, kept), a)
    else:
        inverse = _inverted(svd(a), kept)
    return inverse, np.sum(kept), succeeded


def _product_without(values: Any, i: Any, j: Any) -> Any:
    product = values.dtype.type(1)
    for k in range(len(values)):
        product *= np.where((k == i) | (k == j), 1, values[k])
    return product


def _cofactors_rule(a: Any, cofactors: Any, d_cofactors: Any) -> Any:
    """Divides by no singular value, and so holds at singular matrices too."""
    u, values, vh, succeeded = svd(a)
    sign = np.where(succeeded, signed_logarithm(*pivoted(u @ vh))[0], np.nan)
    minors = tabulate(a.shape, lambda i, j: np.where(i == j, 0, _product_without(values, i, j)))
    turned = u.T @ d_cofactors @ vh.T
    return sign * u @ (np.diag(minors @ diagonal(turned)) - minors * turned.T) @ vh


_with_cofactors_rule = with_rule(_cofactors_rule)


def _determinant_rule(a: Any, determinant: Any, d_determinant: Any) -> Any:
    """A zero pivot gives way to a rounding error, which changes the cofactors by no more."""
    factors, pivots = pivoted(detached(a))
    scale = largest(factors)
    for i in range(len(a)):
        if factors[i, i] == 0:
            factors[i, i] = epsilon(a) * scale if scale else 1
    sign, logarithm = signed_logarithm(factors, pivots)
    size = np.where(scale == 0, 0, sign * np.exp(logarithm))
    cofactors = size * factored_solve(factors, pivots, identity(a), True)
    return strict_product(d_determinant[0, 0], _with_cofactors_rule(cofactors, a))


_with_determinant_rule = with_rule(_determinant_rule)


def determinant(a: Any) -> Any:
    sign, logarithm = signed_logarithm(*pivoted(detached(a)))
    return _with_determinant_rule(np.array([[sign * np.exp(logarithm)]]), a)[0, 0]
