"""What a horde is asked."""

from dataclasses import dataclass
from math import inf
from numbers import Real

from habitus.core.errors import InputError


@dataclass(frozen=True)
class Question:
    """A general value function, asked of every signal. Its target policy arrives as `rho`.

    With `gamma`, it predicts the discounted sum of the signal. With `rate`, it predicts the
    signal's value at the end of an option that terminates at that rate per unit of time, which is
    the coming average over about 1 / `rate`; `lam` is then per unit of time too. With neither,
    each update must give the discount.

    Args:
        gamma: The discount γ for each step.
        lam: The trace decay λ.
        rate: The termination rate, in the place of `gamma`.
        name: A label of your own.
    """

    gamma: float | None = None
    lam: float = 0.0
    rate: float | None = None
    name: str = ""

    def __post_init__(self) -> None:
        if self.gamma is not None and self.rate is not None:
            raise InputError("A question has a gamma or a rate, not both.")
        if not isinstance(self.name, str):
            raise InputError(f"A question's name must be text, not {self.name!r}.")
        for field, most in [("gamma", 1), ("lam", 1), ("rate", inf)]:
            value = getattr(self, field)
            if value is None and field != "lam":
                continue
            if not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise InputError(f"A question's {field} must be from 0 to {most}, not {value!r}.")
            object.__setattr__(self, field, float(value))
