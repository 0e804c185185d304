"""The arithmetic of every rule, on single numbers, so that the CPU and the GPU share it.

All five rules keep one trace a question, u ← carry·u + emphasis·x, and step w by αρδu. Nothing is
stored in that form, so that a step touches only the rows of its active features:

    u = scale · trace                 one number a feature
    w = base + trace ⊗ credit         credit: the sum of αρδ·scale, one number a signal

This is the idea of Wiering and Schmidhuber's Fast Online Q(λ) (1998). Before `scale` grows small
enough to cost precision, the credit is folded into the base. The gradient rules keep their second
weights h, here called helpers, in the same way. docs/horde.md derives it all.
"""

import math
from typing import NamedTuple

from numpy import float32

from habitus.core.jit import kernel

RULES = ("td", "tdc", "tdrc", "etd", "tree-backup")
TD, TDC, TDRC, ETD, TREE_BACKUP = range(len(RULES))

SCALE_RANGE = 256.0
"""How far `scale` may fall between folds. The steps lose this factor of float32's precision."""

NEGLIGIBLE = 1e-6
"""A binary feature's trace is dropped below this."""

TINY = 1e-30
"""Stands in for a trace that cancels to zero, because zero marks a row as not live."""

FADED = 1e-200
"""Below this, `TraceScalars.fade` starts again from 1."""

STALL = 1e-3
"""Rounding stalls a prediction at a relative error near 1e-7 ÷ (α x·x (1 − γ)). Steps are dithered
where that divisor is below this."""

_HALF_SPACING = 1.0001 * 2.0**-24
_GOLDEN = 0.6180339887498949


class Terms(NamedTuple):
    """What one question is told about one transition."""

    rho: float
    pi: float
    gamma: float
    stop: float
    rate: float
    divergence: float
    lam: float
    alpha: float
    longest: float
    """The bound on αρ·|u|·|x|: the share of its error that one step may remove."""
    timed: float


class TraceScalars(NamedTuple):
    """What one question carries from step to step, apart from its arrays."""

    scale: float
    peak: float
    """The largest scale since the last fold."""
    follow_on: float
    """ETD's F."""
    square: float
    """u·u."""
    fade: float
    """The product of TDRC's decays. A row of helpers is decayed when it is next touched."""
    phase: float
    """Of the dither. It steps by the golden ratio, which covers [0, 1) evenly."""


class Overlap(NamedTuple):
    """Dot products with x and x′ (`now` and `then`)."""

    trace_now: float
    trace_then: float
    now_now: float
    now_then: float
    then_then: float


class Plan(NamedTuple):
    """The coefficients that all signals of one question share on one step."""

    weight: float32
    stop: float32
    leak: float32
    alpha: float32
    step: float32
    correction: float32
    decay: float32
    carry: float32
    scale: float32
    trace_now: float32
    trace_then: float32
    u_now: float32
    u_then: float32
    u_u: float32
    then_then: float32
    dither: float32


@kernel
def over_step(given: Terms, dt: float, terminated: bool, norm: float) -> Terms:
    """Turn rates into this step's discount, ratio and λ."""
    gamma = 0.0 if terminated else given.gamma
    if given.rate:
        gamma *= math.exp(-given.rate * dt)
    stayed = math.exp(-given.divergence * dt) if given.divergence else 1.0
    lam = given.lam**dt if given.timed else given.lam
    rho, pi, alpha = given.rho * stayed, given.pi * stayed, given.alpha / norm
    return Terms(rho, pi, gamma, given.stop, 0.0, 0.0, lam, alpha, given.longest, given.timed)


@kernel
def carry_of(rule: int, terms: Terms, ended: bool) -> float:
    """The share of the trace that reaches the next step."""
    ratio = terms.pi if rule == TREE_BACKUP else terms.rho
    return 0.0 if ended else terms.gamma * terms.lam * ratio


@kernel
def gain_of(rule: int, scalars: TraceScalars, terms: Terms, carry: float) -> float:
    """What a feature of 1 adds to the stored trace: nothing, if it could never count."""
    emphasis = terms.lam + (1 - terms.lam) * scalars.follow_on if rule == ETD else 1.0
    return emphasis / scalars.scale if terms.rho or carry else 0.0


@kernel
def plan_step(
    rule: int, scalars: TraceScalars, terms: Terms, overlap: Overlap, ended: bool
) -> tuple[Plan, TraceScalars]:
    """This step's coefficients and the next step's scalars. `overlap` has the trace before x."""
    carry = carry_of(rule, terms, ended)
    scale, gain = scalars.scale, gain_of(rule, scalars, terms, carry)
    u_now = scale * (overlap.trace_now + gain * overlap.now_now)
    u_then = scale * (overlap.trace_then + gain * overlap.now_then)
    u_u = scalars.square + scale * gain * (scale * overlap.trace_now + u_now)
    alpha, reach = terms.alpha, terms.rho**2 * u_u * overlap.now_now
    if alpha**2 * reach > terms.longest**2:
        alpha = terms.longest / math.sqrt(reach)
    step = alpha * terms.rho
    stalls = step > 0 and alpha * overlap.now_now * (1 - terms.gamma) < STALL
    phase = scalars.phase + _GOLDEN - (scalars.phase + _GOLDEN >= 1) if stalls else scalars.phase
    decay = 1 - alpha if rule == TDRC else 1.0
    plan = Plan(
        float32(1 - terms.gamma if terms.timed else 1.0),
        float32(terms.stop),
        float32(1 - terms.gamma),
        float32(alpha),
        float32(step),
        float32(step * terms.gamma * (1 - terms.lam)),
        float32(decay),
        float32(carry),
        float32(scale),
        float32(overlap.trace_now),
        float32(overlap.trace_then),
        float32(u_now),
        float32(u_then),
        float32(u_u),
        float32(overlap.then_then),
        float32(0.5 - phase if stalls else 0.0),
    )
    follows = rule == ETD and not ended
    follow_on = 1 + terms.gamma * terms.rho * scalars.follow_on if follows else 1.0
    fade = scalars.fade * (decay if decay else TINY)
    peak = max(scalars.peak, scale * carry)
    return plan, TraceScalars(scale * carry, peak, follow_on, carry * carry * u_u, fade, phase)


@kernel
def must_fold(scalars: TraceScalars) -> bool:
    return not scalars.peak / SCALE_RANGE <= scalars.scale <= SCALE_RANGE


@kernel
def after_fold(scalars: TraceScalars, question: int) -> TraceScalars:
    peak = 1.0 if scalars.scale else first_peak(question)
    return TraceScalars(1.0, peak, scalars.follow_on, scalars.square, scalars.fade, scalars.phase)


@kernel
def first_peak(question: int) -> float:
    """From 1 to `SCALE_RANGE`: a head start, or like questions would all fold on the same step."""
    golden_fraction = (question * 40503 & 0xFFFF) / 0x10000
    return (1 + golden_fraction) ** 8


@kernel
def after_restamp(scalars: TraceScalars) -> TraceScalars:
    return TraceScalars(
        scalars.scale, scalars.peak, scalars.follow_on, scalars.square, 1.0, scalars.phase
    )


@kernel
def restamped(stamp: float, fade: float) -> float:
    return max(-1 / FADED, min(stamp / fade, 1 / FADED))


@kernel
def raised(trace: float32, amount: float32) -> float32:
    total = trace + amount
    return total if total else float32(TINY)


@kernel
def rescaled(trace: float32, scale: float, negligible: float) -> float32:
    return float32(0 if abs(trace * scale) < negligible else trace * scale)


@kernel
def cumulant(plan: Plan, signal: float32, outcome: float32) -> float32:
    """NaN where the signal, or an outcome that counts, is missing."""
    return plan.weight * signal + (plan.stop * outcome if plan.stop else float32(0))


@kernel
def corrections(
    plan: Plan, target: float32, base_now: float32, credit: float32, u_h: float32
) -> tuple[float32, float32, float32]:
    """The gradient rules' pushes on w along x′ and on h along x, and u·h once u includes x."""
    h_now = base_now + plan.trace_now * credit
    u_h += h_now
    known = float32(target == target)
    return known * plan.correction * u_h, known * plan.alpha * h_now, u_h


@kernel
def moved(
    base: float32,
    added: float32,
    credit: float32,
    along: float32,
    push: float32,
    dither: float32 | None,
) -> float32:
    """A base after its trace rose by `added`, which must earn none of the earlier credit.

    `dither` is a share of the gap to the next float32. It makes the rounding right on average.
    """
    if dither is None or not dither:
        return base - added * credit - along * push
    spacing = (base + base * float32(_HALF_SPACING)) - base
    return base + (dither * spacing - added * credit - along * push)


@kernel
def td_step(
    plan: Plan, target: float32, now: float32, then: float32, credit: float32, push: float32
) -> tuple[float32, float32, float32]:
    """From base·x and base·x′: the TD error, the new credit and the new prediction for x′."""
    now += plan.trace_now * credit
    then += plan.trace_then * credit
    # 1 − γ survives rounding to float32 where γ itself, near 1, would not.
    error = target + (then - now) - plan.leak * then if target == target else float32(0)
    step = plan.step * error
    return error, credit + step * plan.scale, then + step * plan.u_then - push * plan.then_then


@kernel
def helper_step(
    plan: Plan, error: float32, credit: float32, u_h: float32, push: float32
) -> tuple[float32, float32]:
    """The helpers' new credit, and u·h for the next step, by recursion instead of over rows."""
    step = plan.step * error
    u_h = plan.decay * u_h + step * plan.u_u - push * plan.u_now
    return plan.decay * credit + step * plan.scale, plan.carry * u_h


@kernel
def folded(base: float32, trace: float32, credit: float32) -> float32:
    return base + trace * credit
