"""Complex intermediates, against NumPy and finite differences."""

import cmath

import numpy as np
import pytest

import s2sad
from tests.reference import assert_gradient

X = np.array([0.7, -1.3, 0.4, 1.9, -0.6, 0.25, 1.1, -2.2, 0.9, 1.4])
DATA = np.exp(1j * np.arange(10.0)) * np.linspace(1, 2, 10)


def folded(z):
    """A real number that depends on every part of `z`."""
    flat = np.ravel(z)
    weights = np.cos(np.arange(len(flat)))
    return np.sum(weights * flat.real) + 0.7 * np.sum(weights * flat.imag)


ELEMENTARY = """exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh arcsin arccos arctan
    arcsinh arccosh arctanh square reciprocal conj negative absolute angle real imag""".split()


@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_function(name):
    function = getattr(np, name)
    assert_gradient(lambda x: folded(function(x[:5] + 1j * x[5:])), X)


@pytest.mark.parametrize("name", "exp log sqrt sin cosh atan asinh phase".split())
def test_cmath(name):
    function = getattr(cmath, name)
    assert_gradient(lambda x: folded(function(complex(x[0], x[1]))), X[:2])


def written_in_place(x):
    z = np.zeros(len(x), dtype=complex)
    for i in range(1, len(x)):
        z[i] = z[i - 1] * 1j + x[i]
    z.imag[::2] = x[:5]
    view = z[2:]
    view *= DATA[2:]
    return z


def starts_real(x):
    total = 0
    for value in x:
        if value > 0:
            total += cmath.rect(value, value)
    return total


def transfer_matrices(x):
    product = np.eye(2, dtype=complex)
    for d in x:
        product = product @ np.array([[np.cos(d), 1j * np.sin(d)], [0.5j * d, 1]])
    return product


def listed(x):
    terms = []
    for k, value in enumerate(x):
        terms.append(1 / (value + 1j * k))
    return np.array(terms) * sum(terms)


CASES = {
    "divide": lambda x: (x + 2j) / (x[::-1] * DATA) + 1 / DATA + (x * 1j) / 3,
    "power": lambda x: (x + 1j) ** 3 + (x - 1j) ** -2 + (x + 1j) ** x[0] + 2 ** (1j * x),
    "power_at_zero": lambda x: ((x[0] - 0.7) * (1 + 1j)) ** np.arange(4),
    "root_on_the_axes": lambda x: np.sqrt(x + 0j) + np.sqrt(1j * x) + np.sqrt(1 - (x * x + 0j)),
    "astype": lambda x: np.log(x.astype(complex)) * np.asarray(x, np.complex128),
    "reductions": lambda x: (z := x * DATA).sum() + z.mean() * np.prod(z) + np.var(z),
    "products": lambda x: np.outer(x, DATA) @ (DATA * x) + np.vdot(DATA, x * 1j) + x.dot(DATA),
    "shapes": lambda x: np.concatenate([(x * DATA).reshape(2, 5).T.conj().ravel(), x]),
    "where": lambda x: np.where(x > 0, DATA * x, 1.0)[x < 1],
    "norm": lambda x: np.linalg.norm(x * DATA + 1) + abs(x[0] + 2j),
    "solve": lambda x: np.linalg.solve(np.diag(x * DATA) + 0.3j, x),
    "python_on_data": lambda x: x[:2] * np.roots(DATA[:3] * 2),
    **{f.__name__: f for f in (written_in_place, starts_real, transfer_matrices, listed)},
}


@pytest.mark.parametrize("name", CASES)
def test_expression(name):
    function = CASES[name]
    assert_gradient(lambda x: folded(function(x)), X)


def test_compiled():
    assert_gradient(lambda x: folded(transfer_matrices(x)), X, target="cpu")


def test_single_precision_stays_single():
    def loss(x):
        return np.sum((np.sqrt(1j * x) / (x + 2j)).real)

    single = X.astype(np.float32)
    assert assert_gradient(loss, single)(single)[0].dtype == np.float32


@pytest.mark.parametrize(
    "function",
    [lambda x: np.cov(x * DATA).real, lambda x: (x * DATA).sum(), lambda x: x.sum() * 1j],
)
def test_what_has_no_complex_form_is_refused(function):
    with pytest.raises(s2sad.S2sadError):
        s2sad.differentiate(function, target="python")(X)
