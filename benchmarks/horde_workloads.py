"""The horde's benchmark workloads, and the JAX program that it is measured against."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from habitus import Horde, Question

LAM = 0.9


class Workload(NamedTuple):
    gammas: np.ndarray
    signals: int
    features: int
    active: int | None
    """None for dense features."""

    @property
    def step_size(self):
        return 0.1 / (self.active or 1)

    def horde(self, rule, **options):
        questions = [Question(gamma, LAM) for gamma in self.gammas]
        options |= {"sparse": bool(self.active), "rule": rule, "step_size": self.step_size}
        return Horde(self.features, self.signals, questions, **options)

    def stream(self, steps, seed=0):
        """Features for `steps` + 1 times, and signals. A sparse x has one feature active in each
        block, and each block draws again with probability 0.2 a step."""
        random = np.random.default_rng(seed)
        signals = random.random((steps, self.signals), np.float32)
        if not self.active:
            x = random.normal(size=(steps + 1, self.features)) / np.sqrt(self.features)
            return x.astype(np.float32), signals
        block = self.features // self.active
        x = random.integers(block, size=(steps + 1, self.active))
        for step, keeps in enumerate(random.random((steps, self.active)) >= 0.2):
            x[step + 1, keeps] = x[step, keeps]
        return x + block * np.arange(self.active), signals

    def ratios(self, steps, seed=1):
        """Random ρ with mean 1."""
        return np.random.default_rng(seed).uniform(0.5, 1.5, (steps, len(self.gammas)))


def million(questions=1000):
    return Workload(np.linspace(0.8, 0.99, questions), 1000, 512, 8)


NEXTING = Workload(np.array([0, 0.8, 0.95, 0.9875]), 540, 6065, 457)


def jax_step(workload):
    """TD(λ) with shared traces and a dense update. There are two natural ways to read dense
    features, and `multiplies` chooses between them."""
    import jax.numpy as jnp

    gammas = jnp.asarray(workload.gammas, jnp.float32)[:, None]

    def step(multiplies, carry, inputs):
        (w, z), (x, signals, x_next) = carry, inputs
        if workload.active:
            now, then = w[:, x].sum(1), w[:, x_next].sum(1)
            z = (gammas * LAM * z).at[:, x].add(1)
        else:
            if multiplies:
                now, then = jnp.einsum("tf,qfs->tqs", jnp.stack([x, x_next]), w)
            else:
                now, then = (w * x[:, None]).sum(1), (w * x_next[:, None]).sum(1)
            z = gammas * LAM * z + x
        change = workload.step_size * (signals + gammas * then - now)
        return (w + z[:, :, None] * change[:, None, :], z), None

    return step


def jax_seconds(workload, steps, repeats=3):
    """Seconds a step in one `scan`, the faster way, and the first question's final weights."""
    import jax
    import jax.numpy as jnp

    step, gammas = jax_step(workload), workload.gammas
    x, signals = workload.stream(steps)
    inputs = jax.device_put((x[:-1], signals, x[1:]))
    shape, times = (len(gammas), workload.features, workload.signals), []
    for multiplies in [False] if workload.active else [False, True]:
        run = jax.jit(partial(jax.lax.scan, partial(step, multiplies)), donate_argnums=0)
        carry, _ = run((jnp.zeros(shape), jnp.zeros(shape[:2])), inputs)
        weights = np.array(carry[0][0])
        for _ in range(repeats):
            start = time.perf_counter()
            carry, _ = jax.block_until_ready(run(carry, inputs))
            times.append((time.perf_counter() - start) / steps)
        del carry
    return min(times), weights


def require_same_answer(workload, steps, weights):
    """The peer must have solved the same problem."""
    horde = workload._replace(gammas=workload.gammas[:1]).horde("td")
    x, signals = workload.stream(steps)
    horde.learn(x[:-1], signals, x[1:])
    np.testing.assert_allclose(horde.weights[0], weights, atol=1e-3 * np.abs(weights).max())
