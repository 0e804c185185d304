"""Copies, pickles, threads and forks."""

import copy
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import habitus
from habitus import Engine, FlatSweeping, Habs, InputError
from habitus.agents.registry import AGENTS
from habitus.core.snapshot import snapshot
from tests.tasks import Lock, opens_the_lock

COPIERS = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


def frozen(agent):
    return {name: array.copy() for name, array in snapshot(agent.interaction).items()}


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("env", [lambda: "FrozenLake-v1", lambda: Lock(show=lambda p: p)])
def test_a_copy_acts_the_same_and_learns_apart(copier, name, env):
    settings = {"abstraction": lambda p: p // 2} if name == "habs-2007" else {}
    agent = habitus.make_agent(name, env(), **settings).learn(1000)
    twin, before = copier(agent), frozen(agent)
    states = np.tile(np.arange(6), 5)
    np.testing.assert_array_equal(twin.predict(states)[0], agent.predict(states)[0])
    assert twin.learn(500).steps == 1500 and twin.env is not agent.env
    np.testing.assert_equal(frozen(agent), before)


@pytest.mark.parametrize("copier", COPIERS)
def test_an_environment_that_cannot_be_copied_stays_behind(copier):
    env = Lock()
    env.connection = threading.Lock()
    twin = copier(FlatSweeping(env).learn(500))
    assert opens_the_lock(twin, Lock())
    with pytest.raises(InputError, match="no environment"):
        twin.learn(1)


@pytest.mark.parametrize("copier", COPIERS)
def test_options_habits_and_onlookers_are_copied(copier):
    engine = Engine(Lock(), options=[habitus.Subgoal(lambda p: p == 3, name="third")])
    onlooker = habitus.attach_horde(engine, [habitus.Question(0.9)])
    engine.learn(1000)
    assert copier(engine).ask("third", 0) == engine.ask("third", 0)
    assert opens_the_lock(copier(engine.habit()), Lock())
    assert copier(onlooker).predict(5) == onlooker.predict(5) != onlooker.predict(0)


@pytest.fixture
def switching_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("kind", [Habs, Engine])
def test_threads_learn_predict_evaluate_and_save_at_once(kind, switching_often, tmp_path):
    agent = kind(Lock()).learn(3000)

    def predict():
        for position in [*range(6)] * 300:
            assert agent.predict(position, deterministic=True)[0] == Lock.code[position]

    def save():
        for _ in range(3):
            agent.save(tmp_path / "agent")
            assert opens_the_lock(habitus.load(tmp_path / "agent"), Lock())

    def evaluate():
        assert all(opens_the_lock(agent) for _ in range(50))

    jobs = [lambda: agent.learn(3000), lambda: agent.learn(3000), predict, predict, save, evaluate]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for done in [pool.submit(job) for job in jobs]:
            done.result()
    assert agent.steps == 9000


def test_predict_gets_its_turn_while_another_thread_learns():
    agent, answered = FlatSweeping(Lock()).learn(100), threading.Event()

    class UntilAnswered(habitus.Callback):
        def __call__(self, agent):
            return answered.is_set()

    learning = threading.Thread(target=agent.learn, args=(10**12, False, [UntilAnswered(10**5)]))
    learning.start()
    while agent.steps < 1000:
        pass
    first = agent.steps
    agent.predict(0)
    answered.set()
    assert agent.steps - first < 50_000
    learning.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_learns_can_learn():
    inside, forked = threading.Event(), threading.Event()
    agent = FlatSweeping(Lock()).learn(500)
    agent.watchers.append(lambda step: (inside.set(), forked.wait()))
    (learning := threading.Thread(target=agent.learn, args=(1,))).start()
    inside.wait()

    def in_child():
        agent.watchers.clear()
        assert opens_the_lock(agent.learn(100))

    (child := multiprocessing.get_context("fork").Process(target=in_child)).start()
    forked.set()
    child.join()
    learning.join()
    assert child.exitcode == 0
