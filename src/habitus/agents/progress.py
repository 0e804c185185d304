"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from habitus.agents.assembly import Assembly

if TYPE_CHECKING:
    from rich.progress import Progress


def bars(shown: bool = True) -> "Progress":
    """A display whose tasks take a `note`."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
        # Without ipywidgets, rich would fill a notebook with warnings in the bar's place.
        console=Console(stderr=True, force_jupyter=None if find_spec("ipywidgets") else False),
        disable=not shown,
    )


@contextmanager
def progress_bar(agent: Assembly, goal: int, shown: bool) -> Iterator[Callable[[], None]]:
    """Yields the function that brings the bar up to date."""
    if not shown:
        yield lambda: None
        return
    first, interaction = agent.steps, agent.interaction
    with bars() as display:
        task = display.add_task(agent.name, total=goal - first, note="starting")
        yield lambda: display.update(
            task,
            completed=agent.steps - first,
            note=f"{agent.steps:,} steps, return {interaction.recent_return:.3g}",
        )
