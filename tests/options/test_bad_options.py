import numpy as np
import pytest

from habitus import Engine, InputError, Option, Subgoal, Subtask
from habitus.options.option import Tabulated
from tests.tasks import Corridor

KEYS = np.arange(2)[:, None]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (Option(2, name="odd"), "policy of option 'odd' gave 2"),
        (Option(lambda s: 1 if s < 2 else -1, name="odd"), "policy of option 'odd' gave -1"),
        (Option(None, name="odd"), "policy of option 'odd' gave None"),
        (Option(0.5, name="odd"), "policy of option 'odd'"),
        (Option([0.5, 0.6], name="odd"), "policy of option 'odd'.*sum to 1"),
        (Option([1.5, -0.5], name="odd"), "policy of option 'odd'"),
        (Option([np.nan, 1], name="odd"), "policy of option 'odd'"),
        (Option(1, 1.5, name="odd"), "termination of option 'odd' gave 1.5"),
        (Option(1, lambda s: np.nan, name="odd"), "termination of option 'odd' gave nan"),
        (Option(1, True, lambda s: "yes", name="odd"), "initiation of option 'odd'"),
        (Subgoal(lambda s: None, name="odd"), "goal of option 'odd' gave None"),
        (Subgoal({"observation": 9}, name="odd"), "'odd' names a state outside"),
        (Subgoal({"observation": (1, 2)}, name="odd"), "'odd' needs 1 numbers"),
        (Subgoal({"position": 1}), "Unknown observation field 'position'"),
        (Subgoal(3, name="odd"), "'odd' cannot be used"),
        (Subtask({"observation": 1}, np.inf, name="odd"), "'odd' cannot be used"),
        (Tabulated((), KEYS, np.ones((2, 4)), name="odd"), "'odd' has an invalid probability"),
        (Tabulated((), KEYS, np.ones((2, 5)), name="odd"), "'odd' was not tabulated for 2"),
        (Option(1, name="fine"), "Two options are called 'fine'"),
        (len, "is not an option"),
    ],
)
def test_the_error_names_the_option(option, cause):
    with pytest.raises(InputError, match=cause):
        Engine(Corridor(), options=[Option(0, name="fine"), option]).learn(200)


def test_an_options_own_exception_says_whose_it_is():
    with pytest.raises(KeyError) as caught:
        Engine(Corridor(), options=[Option(lambda s: {}[s], name="odd")])
    assert "policy of option 'odd'" in caught.value.__notes__[0]


def test_a_policy_is_not_asked_where_its_option_cannot_be_running():
    option = Option(lambda s: {0: 1, 1: 1}[s], lambda s: s >= 2, lambda s: s < 2)
    assert list(Engine(Corridor(), options=[option]).learn(500).ask(0, 0).outcomes) == [2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"options": -1}, "options cannot be -1"),
        ({"options": "many"}, "a list of options or a number"),
        ({"predictive_state": ["landmark 9:reward"]}, "Unknown option"),
        ({"predictive_state": ["landmark 0:prize"]}, "Cannot predict 'prize'"),
        ({"options": 1000, "outcomes": float, "model_features": int, "max_outcomes": 10**5}, "GB"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Engine(Corridor(), **settings)
