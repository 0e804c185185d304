"""The agents' keywords, and what `help` says of them."""

import inspect
import pydoc

import pytest

import habitus
from habitus.agents.agent import DEFAULT
from habitus.agents.registry import AGENTS, agent_class
from habitus.cli.options import read_settings
from habitus.core.settings import dotted
from habitus.experiments.plan import plan_trials


@pytest.mark.parametrize("name", AGENTS)
def test_help_describes_every_setting(name):
    kind = agent_class(name)
    text = pydoc.plaintext.document(kind)
    assert all(f" {key}=" in text for key in dotted(kind.Settings().model_dump()))
    assert "Cut training episodes off" in text


@pytest.mark.parametrize("name", AGENTS)
def test_each_keyword_reaches_the_settings(name):
    kind = agent_class(name)
    keywords = inspect.signature(kind).parameters.values()
    for key in (each.name for each in keywords if each.default is DEFAULT):
        with pytest.raises(habitus.InputError, match=key):
            kind("four-rooms", **{key: object()})


def test_an_argument_that_is_left_out_keeps_the_preset_and_none_overrides_it():
    preset, own = habitus.Flat("four-rooms"), habitus.Flat("four-rooms", features=None, lam=None)
    assert (preset.settings.features, preset.settings.lam) == (("position",), 0)
    assert (own.settings.features, own.settings.lam, own.settings.gamma) == (None, None, 0.9)
    with pytest.raises(habitus.InputError, match="needs an abstraction"):
        habitus.Habs2007("four-rooms", abstraction=None)


@pytest.mark.parametrize(
    ("given", "discount"),
    [
        ({}, 0.97),
        ({"gamma": 0.5}, 0.5),
        ({"gamma": 0.5, "high": {"k": 0.1}}, 0.5),
        ({"gamma": 0.5, "high": {"gamma": 0.6}}, 0.6),
        ({"high.gamma": 0.6, "gamma": 0.5}, 0.6),
    ],
)
def test_gamma_is_the_high_levels_discount_unless_that_is_given(given, discount):
    settings = habitus.make_agent("habs-2007", "cleaner", **given).settings
    assert (settings.high.gamma, settings.skills.gamma) == (discount, 0.9)


def test_gamma_in_a_command_reaches_each_agent(tmp_path):
    (config := tmp_path / "config.toml").write_text("gamma = 0.5")
    for given in read_settings(config, None, None), read_settings(None, ["gamma=0.5"], None):
        trials = plan_trials("four-rooms", ["flat", "habs-2007"], [0], 10, given, {}, 1)
        assert [trial.settings for trial in trials] == [{"gamma": 0.5}, {"high": {"gamma": 0.5}}]


def test_every_public_name_exists_and_is_described():
    assert {"Habs", "Horde", "load"} <= set(dir(habitus))
    assert all(getattr(habitus, name).__doc__ for name in habitus.__all__)
    assert not hasattr(habitus, "Hubs")
