"""The rules as the papers write them: dense, in float64, one question at a time."""

import numba
import numpy as np

from habitus import Question


class Textbook:
    def __init__(self, features, signals, lam, rule, alpha):
        self.lam, self.rule, self.alpha = lam, rule, alpha
        self.w, self.h = np.zeros((2, features, signals))
        self.z = np.zeros(features)
        self.follow_on = self.last_gamma = self.last_rho = self.last_pi = 0.0

    def update(self, x, cumulant, x_next, rho, pi, gamma, ended):
        lam, alpha, decay = self.lam, self.alpha, self.last_gamma * self.lam
        known = ~np.isnan(cumulant)
        delta = np.where(known, cumulant + gamma * x_next @ self.w - x @ self.w, 0)
        if self.rule == "tree-backup":
            self.z = decay * self.last_pi * self.z + x
            delta = rho * delta
        elif self.rule == "etd":
            self.follow_on = self.last_gamma * self.last_rho * self.follow_on + 1
            self.z = rho * (decay * self.z + (lam + (1 - lam) * self.follow_on) * x)
        else:
            self.z = rho * (decay * self.z + x)
        self.w += alpha * np.outer(self.z, delta)
        if self.rule in ("tdc", "tdrc"):
            self.w -= alpha * gamma * (1 - lam) * np.outer(x_next, known * (self.z @ self.h))
            change = np.outer(self.z, delta) - np.outer(x, known * (x @ self.h))
            self.h += alpha * (change - (self.rule == "tdrc") * self.h)
        self.last_gamma, self.last_rho, self.last_pi = (0 if ended else gamma), rho, pi
        return x_next @ self.w


QUESTIONS = [Question(0.9, lam) for lam in (0.0, 0.5, 0.9, 1.0)]


def experience(seed, steps, features, signals, sparse, questions=4):
    """Random steps with every awkward case: ρ and γ of 0, large ρ, episode ends, gaps."""
    random = np.random.default_rng(seed)
    each = (steps, questions)
    if sparse:
        x = random.integers(features, size=(steps + 1, 3))
    else:
        x = random.normal(size=(steps + 1, features)) / np.sqrt(features)
        x[random.random(x.shape) < 0.3] = 0
        x[random.random(steps + 1) < 0.05] = 0
    x_next = np.where(random.random((steps, 1)) < 0.1, random.permutation(x[1:]), x[1:])
    observed = random.normal(1, size=(steps, signals))
    observed[random.random(observed.shape) < 0.05] = np.nan
    rho = random.choice([0, 0.01, 0.7, 1, 1.2, 8], each, p=[0.03, 0.02, 0.4, 0.44, 0.1, 0.01])
    return {
        "x": x[:-1],
        "signals": observed,
        "x_next": x_next,
        "rho": rho,
        "pi": np.minimum(rho, random.uniform(0.7, 1, each)),
        "gamma": random.choice([0, 0.3, 0.9, 1], each, p=[0.02, 0.05, 0.73, 0.2]),
        "stop": random.choice([0, 0.5], each),
        "outcomes": random.normal(size=(steps, signals)),
        "terminated": random.random(steps) < 0.01,
        "truncated": random.random(steps) < 0.01,
    }


def part_of(arrays, steps):
    return {name: values[steps] for name, values in arrays.items()}


def rows(arrays):
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def textbook_run(horde, arrays):
    """The predictions of every step and the last weights, for a horde built like `horde`."""
    books = [
        Textbook(horde.features, horde.signals, question.lam, horde.rule, horde.step_size)
        for question in horde.questions
    ]
    predictions = []
    for step in rows(arrays):
        x, x_next = step["x"], step["x_next"]
        if horde.sparse:
            x, x_next = (np.bincount(each, minlength=horde.features) for each in (x, x_next))
        ended = step["terminated"] or step["truncated"]
        predictions.append([])
        for number, book in enumerate(books):
            rho, pi, gamma, stop = (step[name][number] for name in ("rho", "pi", "gamma", "stop"))
            cumulant = step["signals"] + stop * step["outcomes"]
            gamma = 0 if step["terminated"] else gamma
            predictions[-1].append(book.update(x, cumulant, x_next, rho, pi, gamma, ended))
    return np.array(predictions), np.array([book.w for book in books])


def assert_close(ours, theirs, tolerance=1e-4):
    """Each question's largest difference is small beside its largest value."""
    for one, other in zip(ours, theirs, strict=True):
        assert np.abs(one - other).max() <= tolerance * np.abs(other).max()


@numba.njit
def long_textbook_run(rule, lam, alpha, xs, xs_next, signals, rhos, pis, gammas):
    """`Textbook` for one signal and sparse features, in loops quick enough for a million steps."""
    size = xs.max() + 1
    w, h, z, x, x_next = [np.zeros(size) for _ in range(5)]
    emphatic, tree, regularised = rule == "etd", rule == "tree-backup", rule == "tdrc"
    corrected = regularised or rule == "tdc"
    follow_on = last_gamma = last_rho = last_pi = 0.0
    for t in range(len(xs)):
        rho, gamma = rhos[t], gammas[t]
        x[:] = x_next[:] = 0
        for k in range(xs.shape[1]):
            x[xs[t, k]] += 1
            x_next[xs_next[t, k]] += 1
        follow_on = last_gamma * last_rho * follow_on + 1
        emphasis = lam + (1 - lam) * follow_on if emphatic else 1
        delta, z_h, x_h = signals[t], 0.0, 0.0
        for i in range(size):
            z[i] *= last_gamma * lam
            z[i] = last_pi * z[i] + x[i] if tree else rho * (z[i] + emphasis * x[i])
            delta += (gamma * x_next[i] - x[i]) * w[i]
            z_h, x_h = z_h + z[i] * h[i], x_h + x[i] * h[i]
        for i in range(size):
            w[i] += alpha * (rho if tree else 1) * delta * z[i]
            if corrected:
                w[i] -= alpha * gamma * (1 - lam) * z_h * x_next[i]
                h[i] += alpha * (delta * z[i] - x_h * x[i] - regularised * h[i])
        last_gamma, last_rho, last_pi = gamma, rho, pis[t]
    return w
