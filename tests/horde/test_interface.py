import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import habitus
from habitus import Horde, InputError, Question
from habitus.core.files import read_saved, write_saved
from habitus.core.jit import kernel
from habitus.core.part import Part
from habitus.core.snapshot import restore, snapshot
from habitus.horde import batch, cpu
from habitus.horde.learner import GvfLearner
from tests.horde.textbook import QUESTIONS, experience, part_of, rows


def horde_of(sparse=True, **options):
    return Horde(40, 19, QUESTIONS, sparse=sparse, **{"step_size": 0.01} | options)


@pytest.mark.parametrize("sparse", [True, False])
def test_a_batch_is_exactly_its_updates(sparse, monkeypatch):
    monkeypatch.setattr(batch, "_CHUNK_WORK", 100_000)
    arrays = experience(1, 300, 40, 19, sparse)
    stepped, batched, silent = (horde_of(sparse) for _ in range(3))
    expected = [stepped.update(**step) for step in rows(arrays)]
    np.testing.assert_array_equal(batched.learn(**arrays, predictions=True), expected)
    assert silent.learn(**arrays) is None
    np.testing.assert_array_equal(silent.weights, stepped.weights)


def test_keywords_describe_one_transition_only():
    arrays = experience(2, 50, 40, 19, True)
    plain = {name: arrays[name][0] for name in ("x", "signals", "x_next")}
    implied, spelled = horde_of(), horde_of()
    for horde, keywords in [(implied, {}), (spelled, {"rho": 1, "gamma": [0.9] * 4})]:
        horde.learn(**arrays)
        horde.update(**plain, **keywords)
        horde.update(**rows(arrays)[3] | {"terminated": True})
        horde.update(**plain, **keywords)
    np.testing.assert_array_equal(implied.weights, spelled.weights)


@pytest.mark.parametrize("rule", ["td", "tdrc"])
def test_results_do_not_depend_on_the_thread_count(rule, monkeypatch):
    monkeypatch.setattr(cpu, "THREADED_WORK", 0)
    arrays = experience(3, 100, 40, 19, True)
    results = []
    for threads in (1, 2, 3):
        horde = horde_of(rule=rule, threads=threads)
        horde.learn(**part_of(arrays, slice(90)))
        last = [horde.update(**step) for step in rows(part_of(arrays, slice(90, None)))]
        results.append(np.concatenate([horde.weights, last], axis=None))
    assert cpu._share_step.signatures
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])


@pytest.mark.parametrize("rule", ["etd", "tdrc"])
def test_a_saved_or_copied_horde_continues_exactly(rule, tmp_path):
    arrays = experience(4, 200, 40, 19, False)
    horde = horde_of(False, rule=rule, step_size=None)
    horde.learn(**part_of(arrays, slice(111)))
    horde.save(tmp_path / "horde.safetensors")
    others = [habitus.load(tmp_path / "horde.safetensors"), copy.deepcopy(horde)]
    others.append(pickle.loads(pickle.dumps(horde)))
    horde.learn(**part_of(arrays, slice(111, None)))
    for other in others:
        other.learn(**part_of(arrays, slice(111, None)))
        assert other.questions == horde.questions
        np.testing.assert_array_equal(other.weights, horde.weights)
        np.testing.assert_array_equal(other.progress, horde.progress)


@pytest.mark.parametrize(
    "change",
    [
        lambda saved: saved._replace(kind="Flat"),
        lambda saved: saved._replace(details=saved.details | {"features": 10**9}),
        lambda saved: saved._replace(details=saved.details | {"questions": [{"what": 1}] * 4}),
        lambda saved: saved._replace(details=saved.details | {"rule": "td"}),
        lambda saved: saved._replace(arrays=saved.arrays | {"trace": np.zeros((4, 41), "f")}),
    ],
)
def test_a_file_that_does_not_fit_is_refused(change, tmp_path):
    horde_of().save(tmp_path / "horde")
    write_saved(tmp_path / "horde", change(read_saved(tmp_path / "horde")))
    with pytest.raises(InputError):
        Horde.load(tmp_path / "horde")


def test_initial_weights_and_chosen_questions():
    by_feature = np.arange(3.0)
    horde = Horde(3, 3, QUESTIONS, initial_weights=by_feature)
    np.testing.assert_array_equal(horde.predict([1, 1, 2]), np.full((4, 3), 5))
    weights = np.random.default_rng(0).normal(size=(4, 3, 2))
    horde = Horde(3, 2, QUESTIONS, sparse=True, initial_weights=weights)
    np.testing.assert_allclose(horde.predict([2], questions=[3, 0]), weights[[3, 0], 2], 1e-6)


def test_the_default_step_size_suits_any_scale_of_features():
    for scale in (1, 1000):
        horde = Horde(50, 1, [Question(0.5)])
        x = np.full((500, 50), scale)
        horde.learn(x, np.ones(500), x)
        assert horde.predict(x[0]).item() == pytest.approx(2, rel=1e-3)


class Holder(Part):
    def __init__(self):
        self.learner = GvfLearner(2, 1, [Question(0.9), Question(0.9)], step_size=0.5)
        self.x, self.signals = np.zeros(1, np.int64), np.ones(1)

    def owns(self):
        return {self.learner: "horde"}

    @kernel
    def run(self):
        self.learner.transition.rho[1] = 0
        self.learner.learn(self.x, self.signals, self.x)


def test_another_part_can_hold_step_and_snapshot_a_learner():
    holder, loaded = Holder(), Holder()
    holder.run()
    restore(loaded, snapshot(holder))
    for each in (loaded, copy.deepcopy(holder)):
        each.run()
        np.testing.assert_allclose(each.learner.weights()[:, 0, 0], [0.75, 0])


def test_the_horde_needs_only_numpy_and_numba():
    absent = dict.fromkeys(["pydantic", "gymnasium", "safetensors", "numba.cuda"])
    code = f"import sys; sys.modules.update({absent}); import habitus; habitus.Horde"
    subprocess.run([sys.executable, "-c", code], check=True)
