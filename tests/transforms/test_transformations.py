"""jvp, vjp, hvp, jacobian, hessian and vmap."""

import dataclasses
import inspect
import pickle

import numpy as np
import pytest

import s2sad
from tests.reference import assert_close, assert_gradient, central_differences, flat

PYTHON = {"target": "python"}
NOISE = np.random.default_rng(0)


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def coupled(x):
    return np.sin(x[1:]) * x[:-1] + np.sum(x * x)


def tall(x):
    return np.exp(np.arange(80) * 0.01 * x[0]) * x[1]


def until_large(x):
    state, history = x * 1.0, []
    while np.sum(state * state) < 1000:
        state = state * 1.5 + np.tanh(state) * x
        history.append(state[0])
    return np.array(history)[-2:] * state[:2]


def masked(x):
    return x[x > 0.5] ** 2 * x[0]


def factorised(x):
    matrix = np.eye(len(x)) + x[:, None] * x
    return np.linalg.solve(matrix @ matrix, x)


def in_place(x):
    for k in range(1, len(x)):
        x[:k] += 0.1 * x[k] * x[:k][::-1]
    return x


CASES = [(f, n) for f in (coupled, until_large, masked) for n in (3, 12)]
CASES += [(coupled, 70), (tall, 3), (tall, 12), (factorised, 10), (in_place, 10)]


@pytest.mark.parametrize(("function", "size"), CASES)
def test_first_order(function, size):
    x, v = np.linspace(0.3, 0.9, size), NOISE.normal(size=size)
    value, want = function(x.copy()), central_differences(function, (x,), (0,)).T
    w = NOISE.normal(size=len(want))
    assert_close(s2sad.jacobian(function, **PYTHON)(x), want, 1e-6)
    assert_close(flat(s2sad.jvp(function, **PYTHON)(x, v)), flat((value, want @ v)), 1e-6)
    got, pullback = s2sad.vjp(function, **PYTHON)(x)
    assert_close(flat((got, pullback(w))), flat((value, w @ want)), 1e-6)


@pytest.mark.parametrize(("function", "size"), CASES)
def test_second_order(function, size):
    def f(x):
        return np.sum(np.log1p(function(x) ** 2))

    x, v = np.linspace(0.3, 0.9, size), NOISE.normal(size=size)
    want = central_differences(s2sad.differentiate(f, **PYTHON), (x,), (0,))
    assert_close(s2sad.hessian(f, **PYTHON)(x), want, 1e-5)
    assert_close(s2sad.hvp(f, **PYTHON)(x, v), want @ v, 1e-5)


def test_compiled_in_several_passes():
    x = NOISE.normal(size=150)
    want = np.diag(-400 * x[:-1], 1) + np.diag(-400 * x[:-1], -1)
    want += np.diag(np.r_[1200 * x[:-1] ** 2 - 400 * x[1:] + 2, 0] + np.r_[0, np.full(149, 200)])
    assert_close(s2sad.hessian(rosenbrock)(x), want, 1e-12)


@pytest.mark.parametrize("target", ["python", "cpu"])
def test_a_pullback_keeps_its_own_forward_pass(target, capsys):
    def f(x, scale):
        print("forward")
        return np.exp(x * scale)

    derivative, x, scale = s2sad.vjp(f, target=target), np.arange(10.0), np.full(10, 0.1)
    value, pullback = derivative(x, scale)
    _, other = derivative(x[:9] * 2, scale[:9])
    want = 0.1 * value
    x[:] = scale[:] = value[:] = 0
    for factor in (1.0, 2.0):
        assert_close(pullback(np.full(10, factor)), factor * want, 1e-14)
    assert_close(other(np.ones(9)), 0.1 * np.exp(0.2 * np.arange(9)), 1e-14)
    assert capsys.readouterr().out == "forward\n" * 2
    with pytest.raises(ValueError, match="shape"):
        pullback(np.ones(11))


@dataclasses.dataclass
class Line:
    slope: np.ndarray
    offset: float


def test_containers_nest_as_output_then_input():
    def f(line, scale):
        return {"y": line.slope * scale + line.offset, "total": np.sum(line.slope)}, "note"

    line = Line(np.array([1.0, 2.0], np.float32), 0.5)
    found, aux = s2sad.jacobian(f, (0, "scale"), has_aux=True, **PYTHON)(line, 3.0)
    assert aux == "note"
    assert_close(found["y"][0].slope, 3 * np.eye(2), 0)
    assert_close(flat([found["y"][0].offset, found["y"][1]]), [1, 1, 1, 2], 0)
    assert_close(flat(found["total"]), [1, 1, 0, 0], 0)
    vector = (Line(np.ones(2), 1.0), 1.0)
    _, tangent, aux = s2sad.jvp(f, (0, 1), True, **PYTHON)(line, 3.0, vector)
    assert (flat(tangent).tolist(), tangent["y"].dtype, aux) == ([5, 6, 2], np.float32, "note")
    _, pullback, _ = s2sad.vjp(f, (0, 1), True, **PYTHON)(line, 3.0)
    assert flat(pullback({"total": 1.0, "y": np.ones(2)})).tolist() == [4, 4, 2, 3]


def test_second_derivatives_have_all_cross_blocks():
    def f(a, b):
        return np.sum(a @ b) ** 2 + np.sum(b**3)

    a, b = NOISE.normal(size=(2, 3)), NOISE.normal(size=3)
    want = central_differences(s2sad.differentiate(f, (0, 1), **PYTHON), (a, b), (0, 1))
    (aa, ab), (ba, bb) = s2sad.hessian(f, (0, 1), **PYTHON)(a, b)
    assert (aa.shape, ab.shape, ba.shape) == ((2, 3, 2, 3), (2, 3, 3), (3, 2, 3))
    assert_close(
        np.block([[aa.reshape(6, 6), ab.reshape(6, 3)], [ba.reshape(3, 6), bb]]), want, 1e-6
    )
    assert_close(flat(s2sad.hvp(f, (0, 1), **PYTHON)(a, b, (a, b))), want @ flat((a, b)), 1e-6)


def test_the_vector_follows_the_differentiated_argument():
    def f(a, x, power=2):
        return a * x**power

    product = s2sad.hvp(f, "x", **PYTHON)
    assert list(inspect.signature(product).parameters) == ["a", "x", "v", "power"]
    assert product(2.0, 3.0, 0.5) == 2.0
    assert product(2.0, 3.0, 0.5, 3) == product(2.0, x=3.0, v=0.5, power=3) == 18.0
    assert s2sad.jvp(product, "v", **PYTHON)(2.0, 3.0, v=0.5, v_=1.0) == (2.0, 4.0)
    assert pickle.loads(pickle.dumps(s2sad.hvp(rosenbrock, **PYTHON)))(np.ones(2), [1, 0])[0] == 802


@pytest.mark.parametrize("vector", [np.ones(13), np.ones(3), np.ones((12, 1)), 1.0])
def test_a_vector_of_the_wrong_shape_is_an_error(vector):
    with pytest.raises(ValueError, match="wrong shape"):
        s2sad.jvp(coupled, **PYTHON)(np.ones(12), vector)


def test_a_gradient_of_an_array_points_to_jacobian():
    with pytest.raises(s2sad.S2sadError, match="jacobian"):
        s2sad.differentiate(coupled, **PYTHON)(np.ones(3))


def test_levels_are_not_confused():
    def f(x):
        return (
            x * s2sad.differentiate(lambda y: x + y)(1.0)
            + s2sad.jvp(lambda y: x * y * y)(x, 1.0)[1]
        )

    assert s2sad.differentiate(f, **PYTHON)(3.0) == 1 + 12


def test_every_transformation_can_be_differentiated():
    def f(x):
        value, pullback = s2sad.vjp(coupled)(x)
        slopes = s2sad.vmap(s2sad.differentiate(lambda s: np.sin(s * x[0])))(x)
        curvature = s2sad.hessian(rosenbrock)(x) @ pullback(value) + pullback(np.ones(len(value)))
        return np.sum(curvature * slopes) * 1e-3 + np.sum(s2sad.jacobian(coupled)(x) ** 2)

    def plain(x):
        slope = s2sad.jacobian(coupled, **PYTHON)(x)
        curvature = s2sad.hessian(rosenbrock, **PYTHON)(x) @ (coupled(x) @ slope) + slope.sum(0)
        return np.sum(curvature * np.cos(x * x[0]) * x[0]) * 1e-3 + np.sum(slope**2)

    for size in (3, 9):
        x = np.linspace(0.3, 0.9, size)
        value, gradient = s2sad.value_and_grad(f, **PYTHON)(x)
        assert_close(value, plain(x), 1e-12)
        assert_close(gradient @ x, (plain(x * 1.00001) - plain(x * 0.99999)) / 2e-5, 1e-6)


def test_fourth_derivative():
    fourth = s2sad.hessian(s2sad.hessian(lambda x: np.sin(2 * x)), **PYTHON)
    assert_close(fourth(0.3), 16 * np.sin(0.6), 1e-14)


def test_the_hessian_of_a_squared_norm_at_zero_is_not_a_wrong_number():
    found = s2sad.hessian(lambda x: np.linalg.norm(x) ** 2, **PYTHON)(np.zeros(3))
    assert np.all(np.isnan(found) | (found == 2 * np.eye(3)))


@pytest.mark.parametrize("target", ["python", "cpu"])
def test_gradients_for_each_sample(target):
    def loss(w, x, y):
        return np.log1p(np.exp(-y * (x @ w)))

    w, x, y = NOISE.normal(size=10), NOISE.normal(size=(20, 10)), NOISE.normal(size=20)
    found = s2sad.vmap(s2sad.differentiate(loss), (None, 0, 0), target=target)(w, x, y)
    assert_close(found, (-y / (1 + np.exp(y * (x @ w))))[:, None] * x, 1e-13)


def test_vmap_takes_containers_other_axes_and_writes():
    def f(item, shared):
        item["x"][0] = shared[0] = item["scale"]
        return (item["x"][:, None] * shared).reshape(-1), np.sum(shared)

    x, shared = NOISE.normal(size=(3, 10)), NOISE.normal(size=11)
    items = {"x": x.copy(), "scale": np.arange(3.0)}
    want = [f({"x": x[k].copy(), "scale": float(k)}, shared.copy()) for k in range(3)]
    found = s2sad.vmap(f, (0, None), **PYTHON)(items, shared)
    assert_close(flat(found), flat(list(zip(*want, strict=True))), 1e-14)
    assert_close(items["x"], x, 0)
    assert_close(s2sad.vmap(np.sum, 1, **PYTHON)(x), x.sum(0), 1e-14)
    assert_close(s2sad.vmap(s2sad.vmap(np.sin), **PYTHON)(x), np.sin(x), 1e-14)
    assert_gradient(lambda x: np.sum(s2sad.vmap(rosenbrock, **PYTHON)(x)), x[:2, :3])


def test_vmap_rejects_what_cannot_be_stacked():
    with pytest.raises(ValueError, match="length"):
        s2sad.vmap(np.add, **PYTHON)(np.ones(10), np.ones(11))
    with pytest.raises(ValueError, match="in_axes"):
        s2sad.vmap(lambda a, b: a + b, (0,), **PYTHON)(np.ones(3), np.ones(3))
    with pytest.raises(s2sad.S2sadError, match="shape"):
        s2sad.vmap(masked, **PYTHON)(np.ones((3, 10)))


@pytest.mark.parametrize("count", [3, 70])
def test_vmap_of_a_recurrence_with_branches(count):
    def f(p, steps, shocks):
        level = p[0]
        for shock in shocks:
            level = level * p[1] + shock if level > 0 else np.sin(level) - shock
        return level + steps

    p, steps, shocks = NOISE.normal(size=(count, 2)), np.arange(count), NOISE.normal(size=10)
    one = s2sad.value_and_grad(f, **PYTHON)
    values, gradients = s2sad.vmap(one, (0, 0, None), **PYTHON)(p, steps, shocks)
    assert_close(values, [f(*item, shocks) for item in zip(p, steps, strict=True)], 1e-14)
    assert_close(gradients, [one(row, 0, shocks)[1] for row in p], 1e-14)
