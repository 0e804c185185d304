"""What an action's value should move towards. Names carry the time step, as in the papers."""

from habitus.core.jit import kernel

LARGEST_VALUE = 1e20
"""A value or an error beyond this has diverged."""


@kernel
def one_step_target(r_t: float, discount_t: float, v_t: float) -> float:
    """Q-learning (Watkins, 1989) when `v_t` is the best next value.

    SARSA (Rummery and Niranjan, 1994) when it is the value of the next action taken.
    """
    return r_t + discount_t * v_t


@kernel
def advantage_target(v_tm1: float, q_target: float, k: float) -> float:
    """Advantage learning (Baird, 1999): widen the gap to the best action by 1/k.

    The gaps are what a policy needs, and a small approximator resolves wide ones more easily.
    """
    return v_tm1 + (q_target - v_tm1) / k


@kernel
def gap_widened(q_target: float, v_tm1: float, q_tm1: float, k: float) -> float:
    """Advantage learning as Bellemare et al. (2016) write it.

    It has the fixed point of `advantage_target` and does not multiply noise by 1/k.
    """
    return q_target - (1 - k) * (v_tm1 - q_tm1)


@kernel
def lambda_value(v_t: float, return_t: float, lam: float) -> float:
    """Peng and Williams's Q(λ) (1996): trust λ of what really followed, exploration and all."""
    return v_t + lam * (return_t - v_t)
