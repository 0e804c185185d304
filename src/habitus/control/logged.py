"""What a replay memory does differently with steps that came from a log."""

from habitus.core.jit import kernel
from habitus.core.part import Part
from habitus.core.snapshot import require_within


class LoggedSteps(Part):
    """The latest log is the steps numbered from `start` to just before `end`.

    It gets a `share` of the replay, so that a short one is not drowned, and is learned with
    `caution`. Where its action is not the best, only the share `trace` of λ is kept, so that the
    values are less those of whoever made the log.
    """

    saved = ("start", "end")

    def __init__(self, share: float = 0.0, caution: float = 0.0, trace: float = 1.0) -> None:
        self.share, self.caution, self.trace = share, caution, trace
        self.start, self.end, self.playing = 0, 0, False

    def restored(self) -> None:
        require_within("the log's first step", self.start, 0, self.end + 1)

    @kernel
    def note(self, step: int) -> None:
        """A logged step has been remembered. An episode's last observation may lie before it."""
        if step > self.end + 1:
            self.start = step
        self.end = step + 1

    @kernel
    def holds(self, step: int) -> bool:
        return self.start <= step < self.end
