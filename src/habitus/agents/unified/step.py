"""The one step of `Habs` and `Engine`."""

from habitus.agents.unified.turns import CURIOUS, HABITUAL, LONGEST_TURN, Turns
from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.habits.habit import Habit
from habitus.options.given import GivenOptions, NoOptions
from habitus.options.skills.layer import AGE, SKILL
from habitus.options.skills.organised import NoSkills, Skills
from habitus.planning.models import OptionModels
from habitus.planning.state import State


class Step(Part):
    """Unless it may `execute` options, every action is drawn from the habit."""

    saved = ("unfinished",)
    section = "training"
    episodic = ("unfinished", "watching")

    def __init__(
        self,
        state: State,
        habit: Habit,
        given: GivenOptions | NoOptions,
        skills: Skills | NoSkills,
        models: OptionModels,
        turns: Turns,
        execute: bool,
    ) -> None:
        self.state, self.habit, self.given, self.skills = state, habit, given, skills
        self.models, self.choices, self.turns, self.execute = models, models.choices, turns, execute
        self.memory_size = execute * skills.memory_size + habit.memory_size
        self.unfinished, self.watching = False, False

    def owns(self) -> Sections:
        return {
            self.turns.random: "random",
            self.state: "state",
            self.habit: "habit",
            self.choices: "options",
            self.given: "options",
            self.skills: "",
            self.models: "models",
            self.turns: "turns",
        }

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        state, action, ended = self.state, self.state.action, terminated or truncated
        self.models.weigh(state)

        # 1. The state: features, predictions fed back, and the abstract state.
        self.skills.locate(reading, action, terminated)
        state.update(reading, False)
        self.models.see(reading, state)

        # 2. The habit learns from the real transition.
        if self.habit.learn(reading, reward, terminated):
            self.skills.forget_rewards()

        # 3. So does every option. A skill's ending is counted in the plan's abstract model.
        self.given.learn(reading, reward, terminated, self.choices)
        self.skills.learn(reading, action, reward, terminated, truncated)
        self.skills.describe(reading, False, self.choices)

        # 4. The horde learns what each option leads to, pays and takes.
        self.models.learn(state, reward, terminated, truncated)

        # 5. Planning changes the habit, through the models of actions and options.
        self.habit.trust(self.turns.habit_is_outdone())
        self.habit.plan(reward, terminated, truncated)

        # 6. The next action.
        self._keep_turns(reward, ended)
        return NO_ACTION if ended else self._choose(reading)

    @kernel
    def start(self, reading: Array) -> int:
        if self.unfinished:  # The last episode never ended. Its traces must not reach this one.
            self.models.cut_traces(self.state)
        self.skills.locate(reading, NO_ACTION, False)
        self.state.update(reading, True)
        self.models.see(reading, self.state)
        self.given.describe(reading, True, self.choices)
        self.skills.start(reading)
        self.skills.describe(reading, True, self.choices)
        self.habit.start(reading)
        self.habit.plan(0.0, False, False)
        self.turns.begin()
        self.unfinished = True
        return self._choose(reading)

    @kernel
    def _choose(self, reading: Array) -> int:
        """The plan over options leads in its own turns, and wherever the habit knows nothing."""
        habit, skills, state, mode = self.habit, self.skills, self.state, self.turns.mode
        if not skills.advising or (mode == HABITUAL and habit.knows(reading)):
            skills.release()
        elif self.execute:
            action = skills.choose(reading, mode == CURIOUS)
            if skills.for_reward():
                habit.follow(skills.advice, True)
            self._commit(action, skills.advice[action], state.least)
            return action
        else:
            skills.advise(reading, mode == CURIOUS)
            habit.follow(skills.advice, bool(skills.for_reward()))
        state.action = habit.choose()
        return state.action

    @kernel
    def _keep_turns(self, reward: float, ended: bool) -> None:
        if not self.watching:
            self.turns.note(reward)
        self.unfinished, self.watching = not ended, False
        if self.turns.age >= LONGEST_TURN and not ended:
            self.turns.begin()

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        """Another policy acts in the place of this one."""
        self.watching = True
        self.skills.release()
        self._commit(action, probability, least)

    @kernel
    def _commit(self, action: int, probability: float, least: Array) -> None:
        self.state.action = action
        self.habit.commit(action, probability, least)

    @kernel
    def probability(self) -> float:
        return self.habit.probability()

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        """The habit's action, unless options may run and it is ignorant or has been outdone."""
        habit = self.habit
        if self.execute and self.skills.advising:
            if not habit.knows(reading) or (self.turns.habit_is_outdone() and not habit.exact):
                return self.skills.act(reading, memory, deterministic, random)
            memory[SKILL], memory[AGE] = NO_ACTION, 0
        return habit.act(reading, memory[len(memory) - habit.memory_size :], deterministic, random)
