"""Option models against exact ones."""

import math

import numpy as np
import pytest
from gymnasium import spaces

from habitus import Engine, Opaca, Option, Subgoal, Subtask, tabulate
from habitus.experiments.reproductions.learned_models import learned_models, model_error
from habitus.options.option import STOP, Tabulated
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.hallways import finite_task, hallway_options
from habitus.worlds.small import random_task, two_rooms
from tests.tasks import Corridor

ONLY_MODELS = {"step_size": 0, "epsilon": 1, "planning.budget": 0}


def random_option(seed, states=8):
    rng = np.random.default_rng([seed, 7])
    policy, stop = rng.dirichlet(np.ones(3), states), rng.uniform(0.2, 0.8, states)
    return Tabulated(
        (), np.arange(states)[:, None], np.column_stack([policy, stop, np.ones(states)])
    )


def test_exact_models_match_rollouts():
    env, option, rng = random_task(0), random_option(0), np.random.default_rng(5)
    exact, rewards, outcomes, runs = env.task.model_of(option.answers), 0.0, np.zeros(8), 4000
    env.reset(seed=0)
    for _ in range(runs):
        env.state, discount = 3, 1.0
        while discount == 1 or rng.random() > option.answers[env.state, STOP]:
            rewards += discount * env.step(rng.choice(3, p=option.answers[env.state, :STOP]))[1]
            discount *= env.task.gamma
        outcomes[env.state] += discount
    assert rewards / runs == pytest.approx(exact.rewards[3], abs=0.06)
    np.testing.assert_allclose(outcomes / runs, exact.outcomes[3], atol=0.025)


@pytest.mark.parametrize("source", ["own", "watched"])
def test_random_options_are_modelled_from_skewed_behaviour(source):
    env, options = random_task(1), [random_option(1), random_option(2)]
    settings = {**ONLY_MODELS, "gamma": 0.9, "epsilon": 0.5, "actor_step": 0}
    engine = walker = Engine(env, options=options, **settings)
    if source == "watched":
        walker = Opaca(random_task(1), epsilon=0.5, actor_step=0)
        walker.watchers.append(engine.watch)
    for state in range(8):
        walker.set_policy(state, [1, 0, 0])
    for step_size in (0.2, 0.03, 0.01):
        engine.machine.models.predictors.set_step_size(step_size)
        walker.learn(15_000)
    exact = [env.task.model_of(option.answers) for option in options]
    learned = learned_models(engine, range(8), range(8), [model.available for model in exact])
    unweighted = options[0].answers.copy()
    unweighted[:, :STOP] *= [4, 1, 1]
    unweighted[:, :STOP] /= unweighted[:, :STOP].sum(axis=1, keepdims=True)
    error_if_ratios_were_ignored = model_error([env.task.model_of(unweighted)], exact[:1]).mean()
    assert model_error(learned, exact).mean() < 0.15 < error_if_ratios_were_ignored / 2


@pytest.mark.parametrize("goals", [False, True])
def test_asking_gives_the_place_the_reward_and_the_time(goals):
    options = [Option(1, lambda s: s == 3, name="to 3"), Option(1, False, name="on"), Option(0)]
    engine = Engine(Corridor(), options=options, **ONLY_MODELS, **{"planning.goals": goals})
    assert engine.ask("on", 0).known == 0 and engine.ask("on", 0).outcomes == {}
    engine.learn(6000)
    for option, start, reward, steps, end in [
        ("to 3", 0, 0, 3, 3),
        ("on", 1, 0.99**3, 4, "ended"),
        (2, 4, 0, 1, 3),
    ]:
        answer = engine.ask(option, start)
        assert answer.outcomes == pytest.approx({end: 1})
        assert (answer.reward, answer.steps, answer.known) == pytest.approx(
            (reward, steps, 1), 1e-3
        )


def test_linear_models_predict_abstract_outcomes_of_a_continuous_world():
    env = Corridor(spaces.Box(0, 1, (1,)), lambda at: np.float32([at / 11]), length=12, limit=200)
    right = Option(1, lambda seen: bool(seen[0] > 0.6), name="right")
    engine = Engine(env, options=[right], outcomes=lambda o: int(o[0] > 0.6), **ONLY_MODELS)
    answer = engine.learn(20_000).ask("right", np.float32([2 / 11]))
    assert not engine.policy.state.basis.tabular
    assert answer.steps == pytest.approx(5, abs=0.3) and answer.outcomes[1] > 0.98


def test_an_option_that_never_ends_does_no_harm():
    engine = Engine(Corridor(), options=[Option(0, False, name="stuck")], gamma=0.9).learn(3000)
    assert [engine.predict(s, deterministic=True)[0] for s in range(5)] == [1] * 5
    assert engine.estimates(0).value == pytest.approx(0.9**4, abs=0.01)
    assert engine.ask("stuck", 0).steps == math.inf


def test_states_past_the_limits_have_no_model_or_count_as_elsewhere():
    limits = {"models.max_features": 3, "max_outcomes": 3}
    engine = Engine(Corridor(), options=[Option(1)], **ONLY_MODELS, **limits).learn(3000)
    assert [list(engine.ask(0, state).outcomes) for state in range(3)] == [[1], ["elsewhere"], []]


def test_only_the_subtask_walks_round_the_penalties():
    env, marks = two_rooms()
    goal = {"observation": marks["H"]}
    quick = {"subtasks.step_size": 1, "models.step_size": 1, "models.lam": 0}
    engine = Engine(env, options=[Subgoal(goal), Subtask(goal)], **ONLY_MODELS, **quick)
    shortest, respecting = (engine.learn(20_000).ask(option, marks["S"]) for option in (0, 1))
    assert list(shortest.outcomes) == list(respecting.outcomes) == [marks["H"]]
    assert shortest[:2] == pytest.approx((-sum(0.99**k for k in range(4)), 6), 1e-3)
    assert respecting[:2] == pytest.approx((0, 12), 1e-3)


def test_there_are_eight_hallway_options_and_each_reaches_its_hallway():
    world = FourRooms()
    task, options = finite_task(world), hallway_options(world)
    assert len(options) == 8
    for option in options:
        model, door = task.model_of(option.answers), option.name[option.name.index("(") + 1 : -1]
        cell = world.core.floor.numbers[tuple(map(int, door.split(",")))]
        there = model.outcomes[:, cell] + model.rewards * task.terminal[cell]
        assert 20 <= model.available.sum() <= 31 and there[model.available].min() > 0.1


def test_a_table_behaves_as_the_function_that_it_came_from():
    option = Option(lambda s: [0.25, 0.75], lambda s: s / 5, lambda s: s < 3)
    engines = [Engine(Corridor(), options=[o]) for o in (option, tabulate(option, range(6), 2))]
    first, second = (engine.learn(500).predictions(1) for engine in engines)
    assert first.any() and np.array_equal(first, second)
