"""The default agent: it runs its skills to explore, and compiles them away into a habit."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from habitus.agents.agent import DEFAULT, ViewArgument
from habitus.agents.environments import EnvArgument
from habitus.agents.unified.agent import UnifiedAgent
from habitus.agents.unified.assembly import OptionsArgument
from habitus.agents.unified.settings import UnifiedSettings
from habitus.core.locks import locked


class HabsSettings(UnifiedSettings):
    shorthands: ClassVar[dict[str, tuple[str, ...]]] = {"gamma": ("high.gamma", "habit.gamma")}
    defaults: ClassVar[dict[str, object]] = {
        "models": {"step_size": 0.9, "lam": 0.7, "settling": 2}
    }


class Habs(UnifiedAgent[HabsSettings]):
    """HABS with planning, replay and curiosity. It may execute its options."""

    name, Settings = "habs", HabsSettings
    tunable: ClassVar[dict[str, Any]] = {
        "habit.step_size": (1e-4, 3e-3),
        "habit.gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
        "habit.lam": (0.0, 0.95),
        "habit.k": (0.1, 1.0),
        "habit.epsilon": (0.005, 0.2),
        "skills.temperature": (0.03, 0.5),
        "skills.boredom": (0.1, 3.0),
        "exploring_share": (0.02, 0.5),
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        abstraction: ViewArgument = DEFAULT,
        features: ViewArgument = DEFAULT,
        options: OptionsArgument = DEFAULT,
        gamma: float = DEFAULT,
        skills: Mapping[str, object] = DEFAULT,
        habit: Mapping[str, object] = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            abstraction: A skill ends when this changes: fields of the observation, or a function
                of it. With `None` the agent looks for one.
            features: What the habit sees, given in the same way.
            options: Your own options, to run and plan with beside the skills.
            gamma: The task's discount for each step.
            skills: Settings of the skills, such as `{"most": 8}`.
            habit: Settings of the flat policy, such as `{"hidden": 128}`.
            settings: Any others of those that `help(Habs)` lists.
        """
        settings.update(abstraction=abstraction, features=features, options=options)
        super().__init__(env, seed=seed, gamma=gamma, skills=skills, habit=habit, **settings)

    @locked
    def habit(self) -> Self:
        """A copy of the flat policy, as an agent with no options. It can learn on by itself."""
        return self.without_options()
