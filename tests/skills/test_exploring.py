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


def blank_search():
    """State i + 1 is the one whose reading is i."""
    mask = np.ones(SKILLS, np.bool_)
    planner = make_planner(COLUMN, mask, LearnerSettings(), Random(0), 1, 0.0)
    search = NoveltySearch(planner.sweeper.model, States(COLUMN), mask, SKILLS - 1)
    for _, part in search.parts():
        part.reserve(1000)
    for reading in np.arange(STATES, dtype=float)[:, None]:
        search.arrive(reading, planner.values.features.states.row(reading, True), np.zeros(SKILLS))
    return search


@pytest.mark.parametrize("seed", range(10))
def test_the_search_heads_for_the_best_bonus_over_cost(seed):
    rng, search = np.random.default_rng(seed), blank_search()
    search.prospects[:] = rng.random(search.prospects.shape) ** 8
    search.counts[:] = rng.integers(5, size=search.counts.shape)
    costs = np.full((SKILLS, STATES + 1, STATES + 1), np.inf)
    for state in range(1, STATES + 1):
        for skill in range(SKILLS):
            targets, discount = rng.integers(1, STATES + 1, size=3), rng.uniform(0.5, 1)
            for target in targets:
                search.model.observe(state * SKILLS + skill, 0.0, discount, target)
                costs[skill, state, target] = 1 / (np.mean(targets == target) * discount)
    bonuses = np.array([[search.bonus(s, k) for k in range(SKILLS)] for s in range(STATES + 1)])
    distances = dijkstra(costs.min(axis=0))
    for here in range(1, STATES + 1):
        by_first_skill = (costs[:, here, :, None] + distances).min(axis=1)
        far = (bonuses.max(axis=1) / (3 + by_first_skill)).max(axis=1)
        values = np.maximum(bonuses[here] / 3, far)
        assert values[search.choose(here)] == pytest.approx(values.max())


def test_the_search_tries_a_guessed_way_back_until_it_has_failed_too_often():
    search = blank_search()
    search.prospects[1, 3], search.prospects[2, 0], search.ways_back[1, 2] = 0.1, 1.0, 2
    assert search.choose(1) == 2
    for _ in range(5):
        search.model.observe(1 * SKILLS + 2, 0.0, 0.9, 1)
    assert search.choose(1) == 3


def test_the_free_skill_prefers_untried_actions_and_shuns_idle_ones():
    free = FreeSkill(RepetitionPenalty(COLUMN, 0.0), np.array([True, True, True, False]), Random(0))
    here, there = np.zeros(1), np.ones(1)
    for action, reached in ((0, here), (1, there)):
        free.start(here)
        free.observe(reached, action, action, 0.0, 1.0, 0)
    free.start(here)
    counts = np.bincount([free.choose(here, True) for _ in range(4000)], minlength=4)
    assert counts[2] > 5 * counts[1] > 25 * counts[0] > counts[3] == 0


def test_the_penalty_counts_repeats_in_the_same_observation_alone():
    penalty, q = RepetitionPenalty(COLUMN, 0.5), np.zeros(3)
    here, there = penalty.signature(np.zeros(1)), penalty.signature(np.ones(1))
    for state, action in ((here, 1), (there, 2), (here, 1), (here, 0)):
        extend(penalty.trail, state, action)
    penalty.apply(q, 2.0, here, penalty.trail)
    assert q.tolist() == [-1, -2, 0]
