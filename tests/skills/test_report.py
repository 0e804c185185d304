import numpy as np
import pytest

from habitus import Habs, Habs2007
from habitus.planning.abstract_graph import graph_of
from habitus.reports.page import write_page
from habitus.reports.skills import skill_sections
from habitus.reports.tour import take_tour
from tests.tasks import Corridor, assert_same_state

NAME = "<b>$third$"


class Drawn(Corridor):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"

    def render(self):
        return np.full((8, 8, 3), 20 * self.position, np.uint8)


def trained(kind=Habs, task=Drawn):
    agent = kind(task(length=12), abstraction=lambda position: {NAME: position // 4})
    agent.make_twin = lambda: task(length=12)
    return agent.learn(3000)


def test_the_page_shows_paths_the_graph_and_clips_and_leaves_the_agent_alone(tmp_path):
    shown, unseen = trained(), trained()
    page = write_page(tmp_path, "", skill_sections(shown, "habs")).read_text("utf-8")
    assert "The learned graph: 3 of 3" in page and "in the abstraction&#39;s space" in page
    assert page.count("data:image/gif") == len(shown.skill_names) == 3
    assert "&lt;b&gt;$third$ up" in page and "<b>" not in page
    assert_same_state(shown.learn(500), unseen.learn(500))


@pytest.mark.parametrize("kind", [Habs, Habs2007])
def test_a_tour_shows_what_each_skill_does(kind):
    tour, up = take_tour(agent := trained(kind)), agent.skill_names.index(f"{NAME} up")
    changes = {(path.points[-1] - path.points[0]).item() for path in tour.paths[up] if path.matched}
    first, last = (tour.clips[up][frame].getpixel((0, 0))[0] // 80 for frame in (0, -1))
    assert changes == {1} and last == first + 1


def test_a_failure_to_render_costs_only_the_clips():
    class Broken(Drawn):
        def render(self):
            raise OSError

    tour = take_tour(trained(task=Broken))
    assert all(tour.paths) and not tour.clips


def test_the_graph_is_the_corridors():
    agent = trained()
    graph, names = graph_of(agent.planner_over_skills()), agent.skill_names
    up, down = names.index(f"{NAME} up"), names.index(f"{NAME} down")
    ways = {(source, target) for source, _, target in graph.edges.tolist()}
    assert ways == {(1, 2), (2, 3), (3, 2), (2, 1)}  # Nodes are numbered as they are found.
    assert {(1, up, 2), (3, down, 2)} <= set(map(tuple, graph.edges.tolist()))
    assert 0 < graph.values[1] < graph.values[2] < graph.values[3] <= 1
    assert graph.visits[0] == 0 and graph.visits[1] >= agent.interaction.episodes
