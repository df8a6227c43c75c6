"""What has no right answer in compiled code is refused, with a way out."""

import numpy as np
import pytest

import s2sad


def writes_to_perhaps_copy(a):
    b = a + 1
    b[0] = 0
    np.ascontiguousarray(b[:, :])[1] = 0
    return b


def writes_to_flattened_columns(a):
    a[:, :2].ravel()[0] = 0
    return a


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (writes_to_perhaps_copy, "may or may not have copied"),
        (writes_to_flattened_columns, "may or may not have copied"),
        (lambda a: a.ravel("K"), "depends on the layout"),
        (lambda a: np.squeeze(a[a == a.max()]), "Give squeeze an axis"),
        (lambda a: np.quantile(a, 0.5, method="hazen"), "'hazen' is not supported"),
        (lambda a: np.pad(a, 1, "reflect", reflect_type="odd"), "reflect_type"),
        (lambda a: np.r_["1", a, a], "no directives"),
        (lambda a: np.vectorize(lambda x: x / 2 if x > 0 else 0)(a), "truncates"),
        (lambda a: np.vectorize(max)(a / 2, 1), "truncates"),
    ],
)
def test_refused(function, reason):
    derivative = s2sad.differentiate(lambda a: np.sum(function(a)), target="python")
    with pytest.raises(s2sad.S2sadError, match=reason):
        derivative(np.arange(120.0).reshape(10, 12))
