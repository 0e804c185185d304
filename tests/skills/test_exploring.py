import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from habitus.control.repetition import RepetitionPenalty, extend
from habitus.control.settings import LearnerSettings
from habitus.core.random import Random
from habitus.features.states import States
from habitus.options.skills.free import FreeSkill
from habitus.planning.learner import make_planner
from habitus.planning.novelty import NoveltySearch

STATES, SKILLS, COLUMN = 30, 4, np.arange(1)


def blank_scout():
    """State i + 1 is the one whose reading is i."""
    mask = np.ones(SKILLS, np.bool_)
    planner = make_planner(COLUMN, mask, LearnerSettings(), Random(0), 1, 0.0)
    scout = NoveltySearch(planner.sweeper.model, States(COLUMN), mask)
    for _, part in scout.parts():
        part.reserve(1000)
    for reading in np.arange(STATES, dtype=float)[:, None]:
        scout.arrive(reading, planner.values.features.states.row(reading, True), np.zeros(SKILLS))
    return scout


@pytest.mark.parametrize("seed", range(10))
def test_the_scout_heads_for_the_best_promise_over_cost(seed):
    rng, scout = np.random.default_rng(seed), blank_scout()
    scout.hopes[:] = rng.random(scout.hopes.shape) ** 8
    scout.doubts[:] = rng.integers(5, size=scout.doubts.shape)
    costs = np.full((SKILLS, STATES + 1, STATES + 1), np.inf)
    for state in range(1, STATES + 1):
        for skill in range(SKILLS):
            targets, discount = rng.integers(1, STATES + 1, size=3), rng.uniform(0.5, 1)
            for target in targets:
                scout.model.observe(state * SKILLS + skill, 0.0, discount, target)
                costs[skill, state, target] = 1 / (np.mean(targets == target) * discount)
    promises = np.array([[scout.promise(s, k) for k in range(SKILLS)] for s in range(STATES + 1)])
    distances = dijkstra(costs.min(axis=0))
    for here in range(1, STATES + 1):
        by_first_skill = (costs[:, here, :, None] + distances).min(axis=1)
        far = (promises.max(axis=1) / (3 + by_first_skill)).max(axis=1)
        worth = np.maximum(promises[here] / 3, far)
        assert worth[scout.choose(here)] == pytest.approx(worth.max())


def test_the_scout_tries_a_guessed_way_back_until_it_has_failed_too_often():
    scout = blank_scout()
    scout.hopes[1, 3], scout.hopes[2, 0], scout.ways_back[1, 2] = 0.1, 1.0, 2
    assert scout.choose(1) == 2
    for _ in range(5):
        scout.model.observe(1 * SKILLS + 2, 0.0, 0.9, 1)
    assert scout.choose(1) == 3


def test_the_wanderer_prefers_untried_actions_and_shuns_idle_ones():
    wanderer = FreeSkill(
        RepetitionPenalty(COLUMN, 0.0), np.array([True, True, True, False]), Random(0)
    )
    here, there = np.zeros(1), np.ones(1)
    for action, reached in ((0, here), (1, there)):
        wanderer.start(here)
        wanderer.observe(reached, action, action, 0.0, 1.0, 0)
    wanderer.start(here)
    counts = np.bincount([wanderer.choose(here, True) for _ in range(4000)], minlength=4)
    assert counts[2] > 5 * counts[1] > 25 * counts[0] > counts[3] == 0


def test_boredom_counts_repeats_in_the_same_observation_alone():
    boredom, q = RepetitionPenalty(COLUMN, 0.5), np.zeros(3)
    here, there = boredom.signature(np.zeros(1)), boredom.signature(np.ones(1))
    for state, action in ((here, 1), (there, 2), (here, 1), (here, 0)):
        extend(boredom.trail, state, action)
    boredom.tire(q, 2.0, here, boredom.trail)
    assert q.tolist() == [-1, -2, 0]
