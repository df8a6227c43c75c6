"""s2sad inside JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from s2sad.bridges import to_jax
from tests.reference import assert_close
from tests.training import shared


@pytest.mark.parametrize("compiled", [False, True])
def test_bridge(compiled):
    layer = to_jax(diffusion := shared.Diffusion())

    def model(weight, rate):
        return shared.model(
            layer, jnp.tanh, jnp.array(shared.INPUTS), weight, rate, jnp.array(shared.ORDER)
        )

    step = jax.value_and_grad(model, (0, 1))
    step = jax.jit(step) if compiled else step
    jax.config.update("jax_enable_x64", True)
    value, gradients = step(shared.WEIGHT, shared.RATE)
    shared.assert_model(value, *gradients)
    before = diffusion.calls
    jax.block_until_ready(step(shared.WEIGHT, shared.RATE))
    assert diffusion.calls == before + 1


def test_jacobians_and_batches_in_float32():
    jax.config.update("jax_enable_x64", False)
    cube, x = to_jax(lambda x: x**3), jnp.array([1.0, 2.0, 3.0])
    assert_close(jax.jit(cube)(x), x**3, 1e-6)
    assert_close(jax.jacrev(cube)(x), np.diag(3 * x**2), 1e-6)
    assert_close(
        jax.vmap(jax.grad(lambda x: cube(x).sum()))(jnp.stack([x, 2 * x]))[1], 12 * x**2, 1e-6
    )
    with pytest.raises(ValueError, match="JVP"):
        jax.grad(lambda x: jax.grad(lambda x: cube(x).sum())(x).sum())(x)


def test_a_function_that_fails_on_ones():
    def checked(x):
        assert x[0] > 1
        return np.sum(np.log(x - 1))

    x = jnp.array([2.0, 3.0])
    with pytest.raises(AssertionError, match="pass the bridge `like`"):
        jax.jit(to_jax(checked))(x)
    assert_close(jax.jit(jax.grad(to_jax(checked, like=np.sum)))(x), [1.0, 0.5], 1e-6)


def test_a_random_function_is_not_repeated_silently():
    rng = np.random.default_rng(0)
    _, pullback = jax.vjp(to_jax(lambda x: x * rng.random()), jnp.ones(3))
    pullback(jnp.ones(3))
    with pytest.raises(RuntimeError, match="gave another result"):
        pullback(jnp.ones(3))


def test_one_traced_function_under_several_derivatives():
    product, x, y = jax.jit(to_jax(lambda x, y: x * y**2)), jnp.float32(2), jnp.float32(3)
    assert [jax.grad(product, wrt)(x, y) for wrt in (0, 1, 0, (0, 1), 1)] == [9, 12, 9, (9, 12), 12]


def test_inside_a_scan():
    step = to_jax(lambda x, y: x * y**2)

    def power(y):
        return jax.lax.scan(lambda x, _: (step(x, y), None), jnp.float32(1), length=3)[0]

    assert jax.grad(power)(jnp.float32(2)) == 6 * 2**5
