import gymnasium
import numpy as np
import pytest

import habitus
from habitus import Engine, Habs, Habs2007
from tests.tasks import Corridor


def advised(agent):
    return {
        each.question: f"{each.answer}. {each.advice}" for each in agent.diagnose() if each.advice
    }


def unpaid(cost=0.0):
    """The time limit comes before the end can."""
    paid = gymnasium.wrappers.TransformReward(Corridor(length=50), lambda reward: reward - cost)
    return gymnasium.wrappers.TimeLimit(paid, 12)


def thirds(position):
    return position // 3


@pytest.mark.parametrize("kind", [Habs, Engine, Habs2007])
def test_it_says_when_no_reward_has_been_seen(kind):
    question = "Has a reward been seen?"
    assert "None in 500 steps" in advised(kind(unpaid(), abstraction=thirds).learn(500))[question]
    assert "costs 0.5" in advised(kind(unpaid(0.5), abstraction=thirds).learn(500))[question]
    costly = gymnasium.wrappers.TransformReward(Corridor(), lambda _: -1.0)
    for solvable in (Corridor(), gymnasium.wrappers.TimeLimit(costly, 30)):
        assert question not in advised(kind(solvable, abstraction=thirds).learn(500))


def test_an_agent_without_skills_is_told_of_its_rewards():
    assert list(advised(Engine(unpaid()).learn(100))) == ["Has a reward been seen?"]


def test_it_says_when_exploration_has_stalled(tmp_path):
    question, agent = "Is exploration getting anywhere?", Habs(unpaid(), abstraction=thirds)
    assert question not in advised(agent.learn(100))
    assert "stalled" in advised(agent.learn(6000))[question]
    agent.save(tmp_path / "agent")
    assert (
        habitus.load(tmp_path / "agent", env=unpaid(), abstraction=thirds).diagnose()
        == agent.diagnose()
    )
    assert question not in advised(Habs(Corridor(), abstraction=thirds).learn(6000))


@pytest.mark.filterwarnings("ignore:Do skills last")
def test_it_says_when_no_abstract_state_repeats():
    rng = np.random.default_rng(0)
    agent = Habs(unpaid(), abstraction=lambda _: rng.normal()).learn(600)
    assert "never returns" in advised(agent)["Is exploration getting anywhere?"]


def test_it_says_when_discovery_found_nothing():
    question = "Has an abstraction been found?"
    assert "abstraction=" in advised(Habs(Corridor(show=lambda _: 0)).learn(2000))[question]
    found = Habs(Corridor(length=40, limit=400)).learn(3000)
    assert found.diagnose()[-1] == (question, "Yes: observation", "")
