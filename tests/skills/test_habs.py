import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Habs, InputError
from habitus.experiments.minigrid_abstraction import progress
from habitus.options.skills.behaviours import Arrival, Direction
from habitus.options.skills.record import MATCHED
from habitus.worlds.maze import Maze
from tests.tasks import Corridor, assert_same_state

ROOM = "O" + "." * 19 + "\n" + ("." * 20 + "\n") * 18 + "." * 19 + "D\n"


@pytest.fixture(scope="module")
def trained():
    return Habs("maze", seed=7).learn(60_000)


def test_it_grows_the_skills_of_the_maze_and_ends_optimal(trained):
    assert {*Maze.action_names, "finish"} <= set(trained.skill_names)
    assert habitus.evaluate(trained).score > 0.97
    assert trained.predict(Maze().reset(seed=0)[0])[1][0] == -1  # The habit acts, not a skill.


def test_a_good_abstraction_gets_a_clean_diagnosis(trained):
    assert [finding.advice for finding in trained.diagnose()] == [""] * 6


def test_the_diagnosis_names_what_is_wrong():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="Coarsen"):
        noisy = Habs(Corridor(), abstraction=lambda _: rng.normal(size=12)).learn(3000)
    assert all(finding.advice for finding in noisy.diagnose()[:2])
    still = Habs(Corridor(length=500), abstraction=lambda _: 0).learn(500).diagnose()[0]
    assert "finer" in still.advice


@pytest.mark.parametrize("frozen", [True, False])
def test_skills_transfer_to_another_map(trained, frozen, tmp_path):
    trained.save(tmp_path / "old")
    new = Maze(habitus.generate_maze(1))
    agent = Habs(new, skills_from=str(tmp_path / "old"), skills={"frozen": frozen}).learn(3000)
    same = np.array_equal(agent.layer.skills.values.weights, trained.layer.skills.values.weights)
    assert same == frozen and set(Maze.action_names) <= set(agent.skill_names)
    fresh = Habs(Maze(habitus.generate_maze(1))).learn(3000)
    successes, without = (
        np.sum(a.layer.record.latest("outcomes") == MATCHED) for a in (agent, fresh)
    )
    assert len(fresh.diagnose()) == 6 and successes > 1.25 * without
    agent.save(tmp_path / "new")
    assert_same_state(habitus.load(tmp_path / "new").learn(2000), agent.learn(2000))


def test_skills_of_another_shape_are_refused_and_change_nothing(trained):
    agent = Habs("four-rooms")
    with pytest.raises(InputError, match="same sizes"):
        agent.adopt_skills(trained)
    assert_same_state(agent.learn(2000), Habs("four-rooms").learn(2000))


def test_with_no_abstraction_it_finds_position_and_cargo_and_still_resumes_exactly(tmp_path):
    def make():
        small = Maze("O" + "." * 13 + "\n" + ("." * 14 + "\n") * 12 + "." * 13 + "D\n")
        return Habs(small, abstraction=None, skill_features=["status", "radar"])

    make().learn(4321).save(tmp_path / "agent")
    agent = habitus.load(tmp_path / "agent").learn(30_000 - 4321)
    assert {"position[0]", "position[1]", "status[0]"} <= set(agent.discovered())
    assert agent.wiring.columns.name(agent.machine.skills.context.sources[0]) == "object"
    assert not any("radar" in name for name in agent.discovered())
    assert_same_state(agent, make().learn(30_000))


def test_three_layers_form_skills_over_skills_and_learn():
    agent = Habs(Maze(ROOM, tile=3), layers=3, seed=1).learn(40_000)
    upper = agent.layer.above
    assert upper.clusters.used >= 4 and upper.record.count < agent.layer.record.count
    assert habitus.evaluate(agent).score > 0.9


def test_skills_can_end_by_distance():
    env = Corridor(spaces.Box(0, 30, (1,)), lambda p: np.float32([p]), length=30, limit=300)
    agent = Habs(env, abstraction=lambda x: x, distance=3.5, exploring_share=1).learn(8000)
    record = agent.layer.record
    assert np.median(record.latest("lengths")) >= 4 and agent.layer.above.novelty.places.count <= 11
    assert habitus.evaluate(agent, episodes=3).returns.min() == 1


def test_arrival_tells_apart_changes_that_have_one_direction():
    def distance(code):
        first, second = np.zeros((2, code.size))
        code.describe(np.array([1.0, 0]), np.array([5.0, 0]), first)
        code.describe(np.array([1.0, 0]), np.array([6.0, 0]), second)
        return np.sum((first - second) ** 2)

    assert distance(Direction(2)) == 0 and distance(Arrival(2)) > 0.8


def test_it_solves_taxi_with_no_help():
    assert habitus.evaluate(Habs("Taxi-v4").learn(30_000), episodes=300).score > 7.5


def test_a_network_habit_solves_a_minigrid_task_and_saves_whole(tmp_path):
    task = "minigrid:MiniGrid-DoorKey-5x5-v0"
    agent = Habs(task, abstraction=progress).learn(15_000)
    agent.save(tmp_path / "agent")
    loaded = habitus.load(tmp_path / "agent", env=task, abstraction=progress)
    assert (
        habitus.evaluate(loaded, episodes=20).score
        == habitus.evaluate(agent, episodes=20).score
        > 0.9
    )


def test_a_network_habit_resumes_exactly(tmp_path):
    small = {"habit": {"memory": 3000}, "skills": {"memory": 2000}}
    Habs("cleaner", **small).learn(7001).save(tmp_path / "agent")
    resumed = habitus.load(tmp_path / "agent").learn(2999)
    assert resumed.machine.habit.learner.values.updates > 0
    assert_same_state(resumed, Habs("cleaner", **small).learn(10_000))


def test_a_network_habit_solves_mountain_car():
    agent = Habs("MountainCar-v0").learn(40_000)
    assert habitus.evaluate(agent, episodes=20).score > -115
