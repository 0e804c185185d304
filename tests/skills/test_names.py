from typing import NamedTuple

import numpy as np
import pytest

import habitus
from habitus import Habs, InputError
from habitus.features.answers import function_field, numbers_in
from habitus.options.skills.naming import change_words, name_skills
from tests.tasks import Corridor, assert_same_state


class Place(NamedTuple):
    row: int
    key: bool


def as_tuple(position):
    return min(position, 7) // 4, position >= 8


def as_named_tuple(position):
    return Place(*as_tuple(position))


def as_dict(position):
    items = list(as_named_tuple(position)._asdict().items())
    return dict(items[::-1] if position % 2 else items)


def trained(abstraction):
    return Habs(Corridor(length=12), abstraction=abstraction).learn(2000)


@pytest.mark.parametrize("abstraction", [as_dict, as_named_tuple])
def test_skills_take_the_names_and_learn_the_same(abstraction, tmp_path):
    agent, plain = trained(abstraction), trained(as_tuple)
    assert_same_state(agent, plain)
    assert set(agent.skill_names) == {"row up", "row down", "key gained", "key lost", "finish"}
    assert agent.option_names == [skill.name for skill in agent.options()] == agent.skill_names
    assert plain.option_names[0] == "skill 0" and "abstraction[0] up" in plain.skill_names
    agent.save(tmp_path / "agent")
    assert habitus.load(tmp_path / "agent", abstraction=as_tuple).skill_names == agent.skill_names
    assert habitus.load(tmp_path / "agent", abstraction=as_dict).skill_names == agent.skill_names


def test_ask_takes_every_name_of_a_skill():
    agent = trained(as_dict)
    for number, name in enumerate(agent.skill_names):
        answers = {repr(agent.ask(each, 5)) for each in (number, name, f"skill {number}")}
        assert len(answers) == 1
    assert agent.ask("row up", 1).outcomes == {(1, 0): pytest.approx(1, abs=0.05)}
    with pytest.raises(InputError, match="Did you mean 'key gained'"):
        agent.ask("key gaind", 5)

    both = Habs(Corridor(length=12), abstraction=as_dict, options=agent.options()).learn(1500)
    first, own = agent.skill_names[0], both.options()[0].name
    assert own == f"own {both.skill_names[0]}" and len(set(both.option_names)) > 5
    assert repr(both.ask(first, 5)) == repr(both.ask("skill 0", 5)) == repr(both.ask(0, 5))
    assert repr(both.ask(own, 5)) == repr(both.ask("own skill 0", 5)) == repr(both.ask(5, 5))


def test_arrays_in_a_dict_are_numbered():
    answer = {"at": np.array([3, 4]), 7: 0.5, "open": np.True_}
    field = function_field("abstraction", answer)
    assert (field.labels, field.flags) == (("at[0]", "at[1]", "7", "open"), ("open",))
    assert numbers_in(answer, field.labels) == [3, 4, 0.5, True]


@pytest.mark.parametrize("answer", [{}, {"a": "text"}, {"a": None}, {"a": {"b": 1}}, {"a": np.nan}])
def test_a_dict_of_anything_but_numbers_is_refused(answer):
    with pytest.raises(InputError, match=r"abstraction (must return|returned)"):
        Habs(Corridor(), abstraction=lambda _: answer)


def test_names_may_not_change():
    with pytest.raises(InputError, match="its names are b, not a"):
        trained(lambda position: {"b" if position else "a": 1})


def test_skills_with_the_same_main_change_are_told_apart():
    centres = np.array([[0.8, -0.6], [1, 0], [0.9, 0.1], [0.1, 0], [0, 0.2]])
    names = name_skills(centres, [change_words("row", False), change_words("key", True)])
    assert names == ["row up, key lost", "row up", "row up (2)", "uncommitted (3)", "uncommitted"]
