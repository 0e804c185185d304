"""The runner on a pretend clock, so that nothing depends on this machine's speed."""

import numpy as np
import pytest

from habitus import Engine, InputError, Opaca, run_in_real_time


class Clock:
    """Reading it takes a tenth of a millisecond."""

    def __init__(self):
        self.time = 0.0

    def perf_counter(self):
        self.time += 1e-4
        return self.time

    def sleep(self, seconds):
        self.time += seconds


def test_it_holds_the_rate_and_plans_in_the_time_left():
    clock, times = Clock(), []
    engine = Engine("four-rooms", planning={"budget": 0})
    timing = run_in_real_time(engine, 100, 1, lambda _: times.append(clock.time), clock)
    assert (timing.steps, engine.steps, timing.missed) == (100, 100, 0)
    np.testing.assert_allclose(np.diff(times), 0.01, atol=3e-4)
    assert timing.look_aheads == engine.machine.habit.planner.look_aheads > 1000
    assert "0 deadlines missed" in str(timing)


def test_a_late_step_is_reported_and_not_made_up_for():
    clock, times = Clock(), []

    def stall(agent):
        times.append(clock.time)
        clock.sleep(0.055 * (agent.steps == 10))

    timing = run_in_real_time(Opaca("four-rooms"), 100, 1, stall, clock)
    assert (timing.missed, timing.skipped, timing.look_aheads) == (1, 4, 0)
    assert timing.latencies.argmax() == 9 and np.diff(times).min() > 0.009


def test_the_caller_can_stop_it():
    assert run_in_real_time(Opaca("four-rooms"), 10, 99, lambda a: a.steps == 7, Clock()).steps == 7


@pytest.mark.parametrize(
    "times", [(0, 1), (10, -1), (np.nan, 1), (10, np.inf), ("9", 1), (1e6, 1e6)]
)
def test_impossible_runs_are_refused(times):
    with pytest.raises(InputError):
        run_in_real_time(Opaca("four-rooms"), *times)
