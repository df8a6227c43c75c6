"""Series and DataFrames, which align by label and skip NaN."""

import numpy as np
import pandas
import pytest

import s2sad
from tests.reference import assert_close, assert_gradient

X = np.array([0.7, -1.3, 0.4, 1.9, -0.6, 0.25, 1.1, -2.2, 0.9, 1.4])
ORDERED = pandas.Series(np.arange(1.0, 11.0))
BACKWARD = ORDERED[::-1]
GAPPED = ORDERED.where(ORDERED != 3)
TABLE = pandas.DataFrame({"t": X, "y": np.cos(X)}).set_axis(BACKWARD.index)


def accumulated(x):
    total = ORDERED * x[0]
    for value in x:
        total = 0.5 * total + value * ORDERED
    return total.var()


AS_IN_PANDAS = {
    "sum of gaps": lambda x: np.sum((x - GAPPED) ** 2),
    "mean of gaps": lambda x: np.exp(x / GAPPED).mean() + np.mean(GAPPED) * x[0],
    "deviation": lambda x: (x * BACKWARD).std() + np.std(x * BACKWARD),
    "same labels": lambda x: (x * BACKWARD) @ TABLE.y + np.max(x[0] * TABLE.t - TABLE.y),
    "values": lambda x: (x * BACKWARD).values[0] + (x * BACKWARD).to_numpy()[1:].std(),
    "items": lambda x: sum(x[i] * ORDERED[i] * BACKWARD.iloc[i] for i in range(len(x))),
    "mask": lambda x: (x * BACKWARD)[TABLE.t > 0].sum() + (x * ORDERED)[2],
    "columns": lambda x: (TABLE * x[:2]).mean().std() + (TABLE @ x[:2] - TABLE.y).var(),
    "running sum": lambda x: (x * BACKWARD).cumsum().std() + x[np.argmax(x * ORDERED)],
    "loop": accumulated,
}
REFUSED = {
    "other labels": lambda x: np.sum(x * BACKWARD * ORDERED),
    "shifted": lambda x: np.sum((x * ORDERED)[1:] * (x * ORDERED)[:-1]),
    "by label": lambda x: (x * BACKWARD)[0],
    "method": lambda x: (x * GAPPED).cumsum().sum(),
}


@pytest.mark.parametrize("name", AS_IN_PANDAS)
def test_as_in_pandas(name):
    assert_gradient(AS_IN_PANDAS[name], X)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    with pytest.raises(s2sad.S2sadError, match="to_numpy"):
        s2sad.differentiate(REFUSED[name], target="python")(X)


def test_labels_are_checked_at_each_call():
    derivative = s2sad.differentiate(lambda x, s: np.sum(x * ORDERED * s), target="python")
    assert_close(derivative(X, ORDERED), ORDERED**2, 1e-14)
    with pytest.raises(s2sad.S2sadError, match="aligning labels"):
        derivative(X, BACKWARD)


def test_differentiated_series():
    value, gradient = s2sad.value_and_grad(lambda s: s.var(), target="python")(BACKWARD)
    assert_close(value, BACKWARD.var(), 1e-14)
    assert_close(gradient, 2 * (BACKWARD - BACKWARD.mean()) / 9, 1e-14)


def test_rows_and_columns_of_frames():
    def loss(x, frames):
        total = 0.0
        for frame in frames:
            total += np.sum((frame["y"] - x[0] * frame.t.values) ** 2) + frame["y"].mean() * x[1]
            for _, row in frame.head(2).iterrows():
                total += row["t"] * x[1] ** 2
        return total

    frames = [pandas.DataFrame({"t": X * k, "y": np.cos(X)}) for k in (1, 2)]
    assert_gradient(loss, X[:2], frames)
