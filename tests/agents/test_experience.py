"""Learning from logs, in each of the forms that they come in."""

import json
import tracemalloc
from itertools import islice

import gymnasium
import minari
import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Engine, Habs, InputError, Opaca, Option
from habitus.agents.experience import sources
from habitus.experiments.recording import as_arrays, mean_return, rollout
from tests.tasks import Corridor, Lock, Mdp, assert_same_state

SETTLING = {"step_size": 0.9, "settling": 0.1}
NESTED = spaces.Dict(
    at=spaces.Discrete(6), rest=spaces.Tuple([spaces.Box(0, 9, (1, 2)), spaces.Discrete(2)])
)


def nested(position):
    return {"at": position, "rest": (np.float32([[position, 1]]), position % 2)}


def walk(env, steps=600, policy=lambda _: 0, noise=1.0):
    return list(islice(rollout(env, policy, noise, 0), steps))


def watched(agent, steps):
    for step in steps:
        agent.watch(step)
    return agent


def assert_same_learning(first, second):
    """All but the behaviour's probabilities, which only a log has to estimate."""
    for agent in (first, second):
        agent.machine.commit(0, 1.0, np.ones(len(agent.wiring.mask)))
    assert_same_state(first, second)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return tmp_path


def collect(env):
    """The steps of a random walk, and the dataset that Minari's collector makes of them."""
    collector = minari.DataCollector(env)
    steps = walk(collector, 150)
    with pytest.warns(UserWarning):  # Of the author, and other things left out.
        return steps, collector.create_dataset("walks/random-v0")


@pytest.mark.parametrize("kind", [Opaca, Engine, Habs])
def test_a_log_with_breaks_teaches_what_watching_its_steps_does(kind):
    steps = [step for i, step in enumerate(walk(Corridor(), 1500)) if i % 7]
    settings = {} if kind is Opaca else {"habit.caution": 0}
    agent = kind(Corridor(), **settings).learn(50).learn_from(as_arrays(steps), passes=2)
    assert_same_learning(agent, watched(kind(Corridor(), **settings).learn(50), steps * 2))
    assert agent.steps == 50 + 2 * len(steps) and agent.env.total_steps == 50
    assert habitus.evaluate(agent.learn(500), episodes=1).lengths == 5


def test_a_shuffled_log_makes_no_false_transition_and_teaches_exact_values(monkeypatch):
    monkeypatch.setattr(sources, "_PIECE_ROWS", 7)
    env, steps = Mdp(0), walk(Mdp(0))
    np.random.default_rng(0).shuffle(steps)
    table = Habs(env, gamma=0.5).learn_from(as_arrays(steps)).machine.habit.learner.values
    rows = [table.features.states.row(np.array([float(s)]), False) for s in range(6)]
    np.testing.assert_allclose(table.cells[rows], env.exact(0.5), atol=0.01)


def test_every_form_of_a_log_with_nested_observations_teaches_the_same(store, monkeypatch):
    monkeypatch.setattr(sources, "_PIECE_ROWS", 16)
    steps, dataset = collect(env := Corridor(NESTED, nested))
    steps[-1] = steps[-1]._replace(truncated=not steps[-1].terminated)  # As the collector ends it.
    arrays = as_arrays(steps)
    flat = dict(leaf for item in arrays.items() for leaf in sources._leaves(*item))
    np.savez(store / "plain.npz", **flat, notes=np.array([{}]))
    np.savez_compressed(store / "packed.npz", **{k: np.asfortranarray(x) for k, x in flat.items()})
    forms = dataset, dataset.id, arrays, flat, store / "plain.npz", str(store / "packed.npz")
    for settings in ({}, {"features": lambda seen: [seen["at"], seen["rest"][1]]}):
        expected = watched(Opaca(env, **settings), steps)
        for data in forms:
            assert_same_learning(agent := Opaca(env, **settings).learn_from(data), expected)
        assert len(agent.examples.to_json()) == len(expected.examples.to_json())


def test_skills_and_their_models_come_from_a_log():
    agent = Habs(Corridor(length=12), abstraction=lambda position: int(position) // 3)
    agent.learn_from(as_arrays(walk(Corridor(length=12, limit=200), 8000)))
    arrivals = [agent.ask(name, 4).outcomes for name in agent.option_names]
    assert {max(outcomes, key=outcomes.get) for outcomes in arrivals if outcomes} >= {0, 2}


def test_a_stochastic_option_is_weighed_by_the_logs_own_frequencies():
    env, policy = Mdp(0), np.array([0.6, 0.3, 0.1])
    agent = Engine(env, options=[Option(policy, False)], gamma=0.5, models=SETTLING)
    agent.learn_from(as_arrays(walk(env, 60_000, lambda _: 2, 0.6)))
    moves = np.einsum("a,sat->st", policy, np.eye(6)[env.next])
    exact = np.linalg.solve(np.eye(6) - 0.5 * moves, env.rewards @ policy)
    np.testing.assert_allclose([agent.ask(0, s).reward for s in range(6)], exact, atol=0.15)


def test_a_network_keeps_to_a_log_whose_rewards_say_nothing():
    def score(**habit):
        return habitus.evaluate(Habs("CartPole-v1", habit=habit).learn_from(log), episodes=3).score

    env = gymnasium.make("CartPole-v1")
    log = as_arrays(walk(env, 4000, lambda seen: int(seen @ [0.1, 0.5, 10, 2] > 0), 0))
    assert score() > 5 * score(caution=0)


def test_a_short_log_keeps_its_share_of_the_replay_through_saving(tmp_path):
    def share(**habit):
        env = Lock(spaces.Box(0, 6, (1,)), lambda position: np.float32([position]))
        shown = as_arrays(walk(env, 30, lambda seen: Lock.code[int(seen[0])], 0))
        Habs(env, habit={"noted_share": 0, **habit}).learn_from(shown).save(tmp_path / "agent")
        agent = habitus.load(tmp_path / "agent", env=env).learn(2000)
        return np.mean([agent.plan(1024).machine.habit.learner.drawn < 36 for _ in range(20)])

    assert share() > 0.1 > 0.03 > share(log_share=0)


@pytest.mark.parametrize("kind", [Habs, Engine])
def test_a_table_keeps_to_a_slow_way_when_the_log_shows_no_other(kind):
    env = Lock(cost=1.0)
    log = as_arrays(walk(env, 2000, lambda seen: Lock.code[seen] * (env.steps % 2), 0))
    careful, rash = (kind(env, habit={"caution": x}).learn_from(log) for x in (0.1, 0))
    scores = [habitus.evaluate(agent, episodes=1).score for agent in (careful, rash)]
    assert scores[0] > mean_return(log) > scores[1]


def spoil(key, row, value):
    return lambda log: log | {key: np.where(np.arange(600) == row, value, log[key])}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log | {"rewards": log["rewards"][1:]}, "differ in length.*rewards has 599"),
        (lambda log: {k: x for k, x in log.items() if k != "timeouts"}, "lacks timeouts"),
        (lambda log: {k: x[:0] for k, x in log.items()}, "no steps"),
        (lambda log: log | {"observations": np.zeros((600, 3))}, r"shape \(3,\), not \(\)"),
        (lambda log: log | {"observations": {"at": log["observations"]}}, "needs an array obs"),
        (lambda log: log | {"actions": log["actions"].astype(str)}, "must hold numbers"),
        (lambda log: log | {"rewards": [[1], [1, 2]]}, "rewards cannot be read"),
        (lambda log: list(log.values()), "not list"),
        (lambda log: "missing.npz", "cannot be read as an .npz"),
        (lambda log: __file__, "cannot be read as an .npz"),
        (lambda log: "walks/missing-v0", "neither an .npz file nor a Minari dataset"),
        (spoil("observations", 599, np.nan), "Row 599 of the log's observations.*is nan"),
        (spoil("next_observations", 300, 6), "Row 300.*next_observations.*from 0 to 5"),
        (spoil("rewards", 599, np.nan), "Row 599 of the log's rewards.*is nan"),
        (spoil("actions", 599, 2), "Row 599.*actions are 0 to 1"),
        (spoil("actions", 5, 0.5), "Row 5.*actions are 0 to 1"),
        (spoil("terminals", 5, np.nan), "Row 5.*0 or 1"),
    ],
)
def test_an_unfit_log_is_refused_before_anything_is_learned(change, message, store, monkeypatch):
    monkeypatch.setattr(sources, "_PIECE_ROWS", 256)
    agent = Opaca(Corridor()).learn(20)
    with pytest.raises(InputError, match=message):
        agent.learn_from(change(as_arrays(walk(Corridor()))))
    assert_same_state(agent, Opaca(Corridor()).learn(20))


def test_opening_a_log_runs_no_code(store):
    steps, dataset = collect(Corridor())
    np.savez(store / "log.npz", **as_arrays(steps) | {"rewards": np.zeros(150, object)})
    with pytest.raises(InputError, match="could run code"):
        Opaca(Corridor()).learn_from(store / "log.npz")
    metadata = store / dataset.id / "data" / "metadata.json"
    kept = {k: x for k, x in json.loads(metadata.read_text()).items() if k != "action_space"}
    metadata.write_text(json.dumps(kept))
    with pytest.raises(InputError, match="would run the code"):
        Opaca(Corridor()).learn_from(dataset.id)


def test_a_file_is_never_in_memory_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_PIECE_BYTES", 2**16)
    log = as_arrays(walk(Corridor()))
    agent = Opaca(Corridor()).learn_from(log)
    np.savez(path := tmp_path / "log.npz", **{key: np.tile(x, 300) for key, x in log.items()})
    tracemalloc.start()
    agent.learn_from(path)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert agent.steps == 301 * 600 and peak < path.stat().st_size / 5


def test_other_agents_say_which_can_learn_from_a_log():
    with pytest.raises(InputError, match="Use habs, engine or opaca"):
        habitus.Flat(Corridor()).learn_from({})
