"""An environment whose actions are an agent's skills, for any other learner."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from habitus.agents.environments import Env, make_env
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.task import Task, checked_reward
from habitus.agents.unified.adopted import Skill
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.columns import MASK_KEY
from habitus.features.reader import Observation

Info = dict[str, Any]


class SkillEnv(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Its actions are the skills, and then the task's own. One step runs a skill to its end.

    A skill ends in a new abstract state, at its timeout or with the episode. The reward is the sum
    of those on the way, and `info["steps"]` is how many of the task's steps they took.
    """

    def __init__(self, env: str | Env, agent: Hierarchical[Any, Any] | Sequence[Skill]) -> None:
        """The skills are copied, so the agent's further training does not change them.

        Args:
            env: An environment with the spaces that the skills were learned in, or its id.
            agent: One that has skills, or some of those that its `options()` returned.
        """
        self.skills = _checked_skills(agent)
        RecordConstructorArgs.__init__(self, agent=self.skills, _disable_deepcopy=True)
        gymnasium.Wrapper.__init__(self, make_env(env))
        self._task, self._runner = Task(self.env), self.skills[0].hierarchy.new_runner()
        self._runner.wiring.check(self.env)
        self._actions, self._may_step = self._runner.wiring.actions, False
        self.action_names = [skill.name for skill in self.skills]
        self.action_names += [f"action {action}" for action in self._actions]
        self.action_space = spaces.Discrete(count := len(self.action_names))
        self._mask_type = None
        if (
            isinstance(space := self.env.observation_space, spaces.Dict)
            and MASK_KEY in space.spaces
        ):
            self._mask_type = space[MASK_KEY].dtype
            longer = spaces.Box(0, 1, (count,), self._mask_type)  # type: ignore[arg-type]
            self.observation_space = spaces.Dict(list((space.spaces | {MASK_KEY: longer}).items()))

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._runner.random.seed(seed)
        self._see(observation, info, False)
        return self._shown(observation, info)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        if not self._may_step:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset before step.")
        if not self.action_space.contains(action):
            raise InputError(f"The actions are 0 to {len(self.action_names) - 1}, not {action!r}.")
        action = int(action)
        skill = self.skills[action] if action < len(self.skills) else None
        runner, total, steps, over = self._runner, 0.0, 0, False
        runner.begin()
        while not over:
            if skill:
                taken = runner.act(skill.number, skill.greedy)
            else:
                taken = self._actions[action - len(self.skills)]
            observation, reward, terminated, truncated, info = self.env.step(taken)
            total, steps = total + checked_reward(reward), steps + 1
            self._see(observation, info, ended := bool(terminated or truncated))
            over = not skill or ended or steps >= skill.timeout or runner.has_arrived()
        observation, info = self._shown(observation, info | {"steps": steps})
        return observation, total, bool(terminated), bool(truncated), info

    def action_masks(self) -> Array:
        """Whether each action is allowed. A skill always is, as it keeps to the task's mask."""
        return np.append(np.ones(len(self.skills), np.bool_), self._runner.wiring.mask)

    def _see(self, observation: Observation, info: Info, ended: bool) -> None:
        mask = info.get(MASK_KEY)
        self._runner.see(observation, mask if ended else self._task.mask_or_asked(mask), ended)
        self._may_step = not ended

    def _shown(self, observation: Observation, info: Info) -> tuple[Observation, Info]:
        """Wherever the task gives a mask, one for these actions takes its place."""
        if self._mask_type is not None:
            observation = {**observation, MASK_KEY: self.action_masks().astype(self._mask_type)}
        if info.get(MASK_KEY) is not None:
            info = info | {MASK_KEY: self.action_masks().astype(np.int8)}
        return observation, info


def _checked_skills(source: object) -> list[Skill]:
    skills = source.options() if isinstance(source, Hierarchical) else source
    if not (isinstance(skills, Sequence) and all(isinstance(each, Skill) for each in skills)):
        raise InputError(
            f"SkillEnv needs a Habs, an Engine or a Habs2007, or its options(), not {source!r}."
        )
    if not skills:
        raise InputError("There are no skills yet. Train the agent, with an abstraction, first.")
    if len({skill.hierarchy for skill in skills}) > 1:
        raise InputError("SkillEnv takes skills from one call of one agent's options().")
    return list(skills)
