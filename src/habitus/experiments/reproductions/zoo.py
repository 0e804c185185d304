"""Other people's tasks, with one set of defaults, against rl-baselines3-zoo's results."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import curves_plot, finals
from habitus.experiments.trial import Trial, even_marks
from habitus.reports.page import Section
from habitus.reports.style import short


class Task(NamedTuple):
    env: str
    steps: int
    target: float
    reference: str
    episodes: int = 100


_TASKS = [
    Task("MountainCar-v0", 60_000, -102, "the zoo's DQN: −100.8 at 120k"),
    Task("Acrobot-v1", 50_000, -80, "the zoo's DQN: −76.6 at 100k", episodes=200),
    Task("Taxi-v4", 50_000, 7.83, "the optimum is 7.93", episodes=3000),
]
_WITH_BOX2D = [Task("LunarLander-v3", 100_000, 200, "Gymnasium's threshold")]


def measure(
    bench: Bench, tasks: Sequence[Task], settings: Mapping[str, Mapping[str, object]]
) -> Findings:
    """Scores at the end of each task's steps. `settings` are those of habs, then of flat."""
    claims, sections = [], []
    for task in tasks:
        marks = even_marks(task.steps, 4)[1:]
        groups = bench.run(
            *(
                Trial(task.env, agent, 0, marks, own, episodes=10, final_episodes=task.episodes)
                for agent, own in settings.items()
            )
        )
        ours, theirs = (finals(runs) for runs in groups.values())
        name = task.env.removeprefix("minigrid:MiniGrid-")
        claims.append(
            Claim(
                f"{name} by {short(task.steps)} steps",
                f"{task.target:g} ({task.reference})",
                f"{iqm_estimate(ours)}; flat {iqm(theirs):.3g}",
                iqm(ours) >= task.target,
            )
        )
        sections.append(Section(name, [curves_plot(groups)]))
    return Findings(claims, sections)


def run(bench: Bench) -> Findings:
    tasks = _TASKS + (_WITH_BOX2D if find_spec("Box2D") else [])
    return measure(bench, tasks, {"habs": {}, "flat": {}})
