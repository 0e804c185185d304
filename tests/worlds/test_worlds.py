import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from habitus import InputError
from habitus.worlds import WORLDS, radar
from habitus.worlds.cleaner import Cleaner
from habitus.worlds.delivery import DROP, PICKUP
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.maze import Maze

SMALL = "#######\n#S.O.D#\n#######\n"
EAST = 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WORLDS)
def test_gymnasiums_checks_pass_and_observations_stay_in_their_space(name):
    env = gymnasium.make(WORLDS[name][0], render_mode="rgb_array")
    check_env(env)
    env.action_space.seed(0)
    for _ in range(500):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        if terminated or truncated:
            env.reset()
    assert env.render().dtype == np.uint8 and env.render().shape[2] == 3


def walk_to(world, cells):
    floor = world.core.floor
    distances = floor.distances_from(np.array(cells))
    while distances[world.core.cell]:
        if world.step(int(distances[floor.moves[world.core.cell]].argmin()))[3]:
            return


@pytest.mark.parametrize("random_object", [False, True])
def test_the_shortest_delivery_scores_1(random_object):
    maze = Maze(random_object=random_object)
    for seed in range(5):
        maze.reset(seed=seed)
        walk_to(maze, maze.core.object_cells())
        maze.step(PICKUP)
        walk_to(maze, maze.core.targets)
        assert maze.step(DROP)[1:] == (1, True, False, {"score": 1})


@pytest.mark.parametrize(("anywhere", "cargo"), [(True, 0), (False, 1)])
def test_dropping_outside_the_zone(anywhere, cargo):
    maze = Maze(SMALL, drop_anywhere=anywhere, max_steps=5)
    maze.reset(seed=0)
    *_, last = (maze.step(action) for action in (EAST, EAST, PICKUP, EAST, DROP))
    assert (last[0]["cargo"], last[0]["object"]) == (cargo, 3 if anywhere else 5)
    assert last[1:] == (0, False, True, {"score": 0})


def test_a_script_that_sees_the_map_cleans_everything():
    cleaner = Cleaner()
    cleaner.reset(seed=0)
    core, loads = cleaner.core, []
    while not (core.terminated or core.truncated):
        fetch = core.lying and core.cargo < 10
        walk_to(cleaner, core.object_cells() if fetch else core.targets)
        loads.append(cleaner.step(PICKUP if fetch else DROP)[1])
    assert core.score() == sum(loads) == 100 and max(loads) == 10


@pytest.mark.parametrize(("field", "radii"), [("radar", radar.NEAR), ("far_radar", radar.FAR)])
def test_the_radar_agrees_with_counting_cell_by_cell(field, radii):
    cleaner = Cleaner()
    for seed in range(3):
        observation, _ = cleaner.reset(seed=seed)
        rows = cleaner.map.split()
        objects = set(map(tuple, cleaner.core.floor.positions[cleaner.core.object_cells()]))
        seen, cells = np.zeros(radar.SHAPE), np.zeros(radar.SHAPE[1:])
        for down, right in np.argwhere(np.ones((51, 51))) - 25:
            if 0 < np.hypot(down, right) <= radii[-1]:
                ring = sum(np.hypot(down, right) > radius for radius in radii)
                sector = round(np.degrees(np.arctan2(right, -down)) / 45) % 8
                row, column = observation["position"] + (down, right)
                mark = rows[row][column] if 0 <= row < 36 and 0 <= column < 39 else "#"
                seen[:, ring, sector] += mark == "#", mark == "D", (row, column) in objects
                cells[ring, sector] += 1
        np.testing.assert_allclose(observation[field], seen / cells, atol=1e-6)


def test_areas_are_connected_parts_of_tiles_and_the_zone_is_one():
    floor = Maze("O.#...\n..#.DD\n......\n......\n", tile=2).core.floor
    areas = np.where(floor.numbers < 0, -1, floor.areas[floor.numbers])
    assert areas.tolist() == [
        [0, 0, -1, 1, 2, 2],
        [0, 0, -1, 1, 6, 6],
        [3, 3, 4, 4, 5, 5],
        [3, 3, 4, 4, 5, 5],
    ]


def test_four_rooms_is_the_published_one():
    rooms, outcomes = FourRooms(), []
    floor = rooms.core.floor
    assert floor.cells == 104 and (floor.numbers[[3, 6, 7, 10], [6, 2, 9, 6]] >= 0).all()
    rooms.reset(seed=0)
    for _ in range(9000):
        rooms.core.cell = start = floor.numbers[3, 3]
        rooms.core.step(EAST)
        outcomes.append(list(floor.moves[start]).index(rooms.core.cell))
    np.testing.assert_allclose(np.bincount(outcomes), [1000, 6000, 1000, 1000], atol=150)


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.lower(),
        SMALL.replace("\n", "\r\n"),
        "\ufeff" + SMALL,
        f"\n\n{SMALL}\n \n",
        SMALL.replace(".", " "),
        SMALL.replace("\n", " \n"),
        "  " + SMALL.replace("\n", "\n  "),
    ],
)
def test_a_map_as_people_save_it(saved, tmp_path):
    (tmp_path / "map.txt").write_bytes(saved.encode())
    assert Maze(tmp_path / "map.txt").core.floor.text == Maze(SMALL).core.floor.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "empty"),
        ("###\n###\n", "no drop zone"),
        ("D..\n...\n", "no object"),
        ("DO.\n..O\n", "one object"),
        ("DO.\n..\n", "Line 2 .* 2 cells"),
        ("DO.\n.?.\n", "Line 2 .* '\\?'"),
        ("DO#.\n..##\n", "line 1, column 4"),
        ("DO" + "." * 300 + "\n", "256"),
        ("missing.txt", "Cannot read"),
    ],
)
def test_a_malformed_map_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        Maze(text)


def test_a_bad_action_never_reaches_compiled_code():
    maze = Maze(SMALL)
    with pytest.raises(gymnasium.error.ResetNeeded):
        maze.step(0)
    maze.reset()
    for action in (-1, 6, 0.5, None):
        with pytest.raises(InputError, match="0 to 5"):
            maze.step(action)
