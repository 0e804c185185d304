import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Engine, Habs2007, InputError, Option, Subgoal, Transition
from habitus.agents.saving import to_saved
from habitus.core.snapshot import snapshot
from habitus.experiments.reproductions import moved_goal
from habitus.experiments.reproductions.predictive_state import t_maze_engine
from habitus.reports.engine import engine_sections
from habitus.reports.portrait import portrait
from habitus.worlds.cells import observations
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.hallways import finite_task, hallway_options, with_goal
from habitus.worlds.small import TMaze
from tests.tasks import Corridor, Mdp, assert_same_state


@pytest.fixture(scope="module")
def remembering():
    return t_maze_engine(0, predictive=True).learn(60_000)


@pytest.fixture(scope="module")
def hierarchy():
    return Habs2007("maze", seed=1).learn(1_000_000)


def actions_of(agent, seen):
    agent.acting_random.seed(0)
    state, actions = None, []
    for observation in seen:
        action, state = agent.predict(observation, state)
        actions.append(action)
    return actions


def test_predictive_state_solves_what_no_memoryless_policy_can(remembering):
    assert habitus.evaluate(remembering, TMaze(), 40, max_steps=20).score == 1
    task, shown = TMaze().task, TMaze().shown
    for policy in np.random.default_rng(0).dirichlet(np.full(4, 0.2), (200, 5)):
        assert task.policy_values(policy[shown])[TMaze().starts].mean() <= 0.5


def test_behaviour_needs_no_options_planner_or_other_models(remembering, tmp_path):
    rooms = Engine("four-rooms", options=hallway_options).learn(5000)
    episodes = [0, 2, 2, 2, 2, 2, 3, 3, 2, 1, 2, 3]
    for engine, seen in [(rooms, observations(FourRooms())), (remembering, episodes)]:
        engine.habit().save(tmp_path / "habit")
        habit = habitus.load(tmp_path / "habit")
        assert actions_of(habit, seen) == actions_of(engine, seen)
        assert len(set(actions_of(habit, seen))) > 1
        sections = {name.split(".")[0] for name in snapshot(habit.machine)}
        assert sections == {"state", "habit", "random"}
        assert not any("dyna" in name for name in snapshot(habit.machine))
    assert habit.policy.state.predictive.predictors.count == 2


def test_an_outcomes_chance_can_be_part_of_the_state():
    option = Option(1, lambda s: s == 3, name="go")
    engine = Engine(Corridor(), options=[option], predictive_state="go:3;go:4", epsilon=1)
    state = engine.learn(20_000).predict(0)[1]
    assert state[:2] == pytest.approx([0.99**3, 0], abs=0.1)


def test_planning_alone_improves_the_policy_and_options_spread_value_further():
    task, errors = finite_task(FourRooms()), []
    for options in (0, hallway_options):
        settings = {"step_size": 0, "epsilon": 1, "planning.budget": 0}
        engine = Engine("four-rooms", options=options, **settings).learn(50_000)
        actions = moved_goal.greedy_actions(engine)
        engine.machine.habit.planner.start_afresh()
        assert task.share_of_optimal(actions()) < 0.2
        engine.plan(600)
        values = [engine.estimates(seen).value for seen in observations(FourRooms())]
        errors.append(np.abs(values - task.optimal_values)[~task.terminal].mean())
        engine.plan(20_000)
        assert task.share_of_optimal(actions()) > 0.97
    assert errors[1] < errors[0] / 2


def test_planning_finds_the_exact_action_values():
    env = Mdp(0)
    engine = Engine(env, gamma=0.9, epsilon=1, planning={"optimism": 0}).learn(3000)
    q = [sum(engine.estimates(state)[:2]) for state in range(6)]
    np.testing.assert_allclose(q, env.exact(0.9), atol=0.01)


@pytest.mark.parametrize("budget", [0, 0.5, 10])
def test_planning_keeps_to_its_budget(budget):
    planner = Engine("four-rooms", planning={"budget": budget}).learn(4000).machine.habit.planner
    assert planner.look_aheads == pytest.approx(4000 * budget, abs=30)


def test_it_follows_a_goal_that_moves():
    engine = Engine("four-rooms", options=hallway_options).learn(60_000)
    moved = with_goal(0)
    assert moved_goal.steps_to_regain(moved_goal.engine_policies(engine, moved), moved, 1500) < 1500


def test_given_no_options_it_makes_some_that_reach_their_landmarks():
    engine = Engine("four-rooms", epsilon=1).learn(100_000)
    start = observations(FourRooms())[0]
    ends = [next(iter(engine.ask(option, start).outcomes)) for option in range(8)]
    landmarks = engine.machine.models.outcomes.examples[engine.machine.given.subtasks.landmarks]
    assert len(set(ends)) > 4
    assert sum(end == tuple(mark) for end, mark in zip(ends, landmarks, strict=True)) > 4


def test_masked_actions_are_neither_taken_nor_planned_with():
    class Masked(gymnasium.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)[0], {"action_mask": [0, 1, 1]}

        def step(self, action):
            assert action
            return *self.env.step(action)[:4], {"action_mask": [0, 1, 1]}

    env = Mdp(1)
    env.rewards[:] = -1
    engine = Engine(Masked(env), gamma=0.5, options=[Option(0)]).learn(1000)
    assert engine.estimates(0).value == pytest.approx(-2, abs=0.01)


def test_a_trace_does_not_outlive_an_abandoned_episode():
    engine = Engine(Corridor(), options=[Option(1, False)], models={"lam": 1})
    engine.watch(Transition(0, 1, 1, 0, 1, False, False))
    engine.watch(Transition(4, 1, 1, 1, 5, True, False))
    assert engine.predictions(4)[0, 0] > 0 == engine.predictions(0)[0, 0]


def test_python_options_are_asked_for_again_and_the_others_are_saved(tmp_path):
    options = [Option(1, name="step"), Subgoal({"observation": 3}), Subgoal(lambda s: s == 2)]
    engine = Engine(Corridor(), options=options).learn(300)
    engine.save(tmp_path / "engine")
    with pytest.raises(InputError, match="written in Python: step, option 2"):
        habitus.load(tmp_path / "engine")
    loaded = habitus.load(tmp_path / "engine", env=Corridor(), options=options)
    np.testing.assert_array_equal(loaded.predictions(1), engine.predictions(1))
    assert list(loaded.learn(2000).ask(1, 0).outcomes) == [3]


@pytest.mark.parametrize("name", ["memory.x", "memory.firsts", "memory.outcomes", "dyna.cursor"])
def test_a_file_with_an_index_out_of_range_is_refused(name):
    saved = to_saved(Engine("four-rooms").learn(100))
    key = next(key for key in saved.arrays if key.endswith(name))
    saved.arrays[key] = np.full_like(saved.arrays[key], 30_000)
    with pytest.raises(InputError, match="out of range"):
        Engine.from_saved(saved)


def test_a_file_whose_skills_have_no_hierarchy_is_refused():
    saved = to_saved(Engine("four-rooms", options=hallway_options))
    saved.details["settings"]["options"][0]["kind"] = "skill"
    with pytest.raises(InputError, match="hierarchy cannot be read"):
        Engine.from_saved(saved)


def test_skills_become_a_flat_habit_on_the_compiled_path(hierarchy, tmp_path):
    engine = Engine("maze", options=hierarchy.options(), seed=1)
    assert engine.runs_compiled(engine.env) and len(engine.option_names) == 6
    engine.learn(10_000).save(tmp_path / "engine")
    hierarchy.learn(5000)  # The options are a copy.
    assert_same_state(habitus.load(tmp_path / "engine").learn(3000), engine.learn(3000))
    assert habitus.evaluate(engine.learn(1_200_000)).score > 0.9
    assert engine.machine.habit.planner.outcome_values.size < 200


@pytest.mark.parametrize("greedy", [True, False])
def test_skills_bring_their_hierarchys_functions_along(greedy, tmp_path):
    def halves(seen):
        return int(seen) // 3

    def make():
        return Corridor(spaces.Discrete(12), length=12, limit=100)

    options = (
        Habs2007(make(), abstraction=halves, skills={"count": 2}).learn(20_000).options(greedy)
    )
    Engine(make(), options=options, epsilon=1).learn(10_000).save(tmp_path / "engine")
    engine = habitus.load(tmp_path / "engine", abstraction=halves)
    assert {next(iter(engine.ask(option, 4).outcomes)) for option in range(2)} == {2, 6}
    with pytest.raises(InputError, match="other observations"):
        Engine(Corridor(), options=options)


@pytest.mark.parametrize(("env", "blocks"), [("four-rooms", 4), ("CliffWalking-v1", 2)])
def test_the_report_shows_options_and_leaves_the_engine_alone(env, blocks):
    engine, twin = (Engine(env).learn(3000) for _ in range(2))
    assert len(engine_sections(engine, "engine")[0].blocks) == blocks
    assert_same_state(engine, twin)


@pytest.mark.parametrize(
    ("settings", "has_skills"), [({}, False), ({"habit.approximator": "table"}, True)]
)
def test_an_engine_has_a_portrait_whatever_its_habit(settings, has_skills):
    engine = Engine("four-rooms", **settings).learn(1000)
    titles = [section.title for section in portrait(engine, "it")]
    assert titles == [
        "Skills of it" if has_skills else "Diagnosis of it",
        "Options and planning of it",
        "An episode of it",
    ]
