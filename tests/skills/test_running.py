"""Skills outside their agent: `act`, `ends` and `SkillEnv`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import habitus
from habitus import Engine, Habs, Habs2007, InputError, SkillEnv
from tests.tasks import Corridor, assert_same_state


def thirds(position):
    return {"third": position // 4}


def corridor(limit=60):
    return Corridor(length=12, first_action=5, limit=limit)


@pytest.fixture(scope="module")
def agent():
    return Habs(corridor(), abstraction=thirds).learn(4000)


def named(agent, name, **how):
    return agent.options(**how)[agent.skill_names.index(name)]


@pytest.mark.parametrize(
    ("kind", "settings"), [(Habs, {}), (Engine, {}), (Habs2007, {"skills": {"count": 2}})]
)
def test_a_skill_acts_and_ends(kind, settings):
    agent = kind(corridor(), abstraction=thirds, **settings).learn(6000)
    up, down = named(agent, "third up"), named(agent, "third down")
    assert [up.act(at) for at in (1, 5, 7)] == [6] * 3 and down.act(5) == down.act(4, 7) == 5
    assert [up.ends(5, at) for at in (3, 4, 7, 8)] == [True, False, False, True]
    assert up.act(5, action_mask=[1, 0]) == 5


def test_skills_are_copies_that_leave_their_agent_alone():
    used, unused = (Habs(corridor(), abstraction=thirds).learn(2000) for _ in range(2))
    skill = used.options()[0]
    before = [skill.act(at) for at in range(11)]
    assert_same_state(used.learn(500), unused.learn(500))
    for same in (skill, copy.deepcopy(skill), pickle.loads(pickle.dumps(skill))):
        assert [same.act(at) for at in range(11)] == before


def test_a_step_runs_a_skill_and_sums_its_rewards(agent):
    paid = gymnasium.wrappers.TransformReward(corridor(), lambda reward: reward - 0.25)
    env = SkillEnv(paid, agent)
    count, up = len(agent.skill_names), env.action_names.index("third up")
    assert env.action_space == spaces.Discrete(count + 2)
    env.reset(seed=0)
    assert env.step(count + 1) == (1, -0.25, False, False, {"steps": 1})
    assert env.step(up) == (4, -0.75, False, False, {"steps": 3})
    assert env.step(np.array(up)) == (8, -1.0, False, False, {"steps": 4})
    assert env.step(env.action_names.index("finish")) == (11, 0.25, True, False, {"steps": 3})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_skill_stops_at_its_timeout_and_at_the_time_limit(agent):
    stuck = gymnasium.wrappers.TransformAction(corridor(), lambda _: 5, None)
    skill = named(agent, "third up")
    env = SkillEnv(gymnasium.wrappers.TimeLimit(stuck, skill.timeout + 3), [skill])
    env.reset(seed=0)
    assert env.step(0)[2:] == (False, False, {"steps": skill.timeout})
    assert env.step(0)[2:] == (False, True, {"steps": 3})


class Gated(gymnasium.Wrapper):
    """Once `shut`, it forbids going right from 2, and says so in the way that `how` names."""

    def __init__(self, how):
        super().__init__(Corridor(length=12))
        self.how, self.shut = how, False
        if how == "method":
            self.action_masks = self.allowed
        if how == "observation":
            self.observation_space = spaces.Dict(
                at=spaces.Discrete(12), action_mask=spaces.MultiBinary(2)
            )

    def allowed(self):
        return np.array([1, not (self.shut and self.env.position == 2)], np.int8)

    def shown(self, at):
        mask = {"action_mask": self.allowed()}
        return {
            "at": at,
            **mask,
        } if self.how == "observation" else at, mask if self.how == "info" else {}

    def reset(self, **arguments):
        return self.shown(self.env.reset(**arguments)[0])

    def step(self, action):
        assert self.allowed()[action]
        at, *rest, _ = self.env.step(action)
        observation, info = self.shown(at)
        return observation, *rest, info


@pytest.mark.parametrize("how", ["info", "method", "observation"])
def test_masks_bind_skills_and_are_passed_on(how):
    view = (lambda seen: thirds(seen["at"])) if how == "observation" else thirds
    skill = named(Habs(task := Gated(how), abstraction=view).learn(3000), "third up")
    env, task.shut = SkillEnv(task, [skill]), True
    env.reset(seed=0)
    assert env.step(0)[4]["steps"] == skill.timeout
    env.reset(seed=0)
    env.step(2)
    observation, *_, info = env.step(2)
    masks = {
        "info": info,
        "observation": observation,
        "method": {"action_mask": env.action_masks()},
    }
    assert masks[how]["action_mask"].tolist() == [1, 1, 0] and observation in env.observation_space


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped", "ignore:Do skills last")
@pytest.mark.parametrize("greedy", [True, False])
def test_it_passes_gymnasiums_check(greedy):
    agent = Habs("Taxi-v4", abstraction=lambda state: (state // 200, state // 40 % 3)).learn(1500)
    check_env(SkillEnv("Taxi-v4", agent.options(greedy)), skip_render_check=True)


def test_bad_arguments_are_explained(agent):
    for source, cause in [
        (habitus.Flat(corridor()), "needs a Habs"),
        (Habs(corridor(), abstraction=thirds), "no skills yet"),
        ([agent.options()[0], agent.options()[1]], "one call"),
    ]:
        with pytest.raises(InputError, match=cause):
            SkillEnv(corridor(), source)
    with pytest.raises(InputError, match="other spaces"):
        SkillEnv("FrozenLake-v1", agent)
    (env := SkillEnv(corridor(), agent)).reset()
    with pytest.raises(InputError, match="The actions are 0 to"):
        env.step(-1)
