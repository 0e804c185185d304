import numpy as np
import pytest

from habitus import DivergenceError, Horde, InputError, Question

GOOD = {"x": [0, 1], "signals": [1.0, 2.0], "x_next": [1, 2]}
DENSE = {"x": [1.0, 0, 1], "x_next": [0, 1.0, 1]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": [0, 3]}, r"x\[.*1\] is 3, but must be from 0 to 2"),
        ({"x_next": [-1, 0]}, "x_next.* is -1"),
        ({"x": [0.0, 1.0]}, "integer indices"),
        ({"x": [True, False]}, "integer indices"),
        ({"x": [[0, 1]]}, "x has shape"),
        ({"signals": [1.0]}, "signals has shape"),
        ({"signals": [1.0, np.inf]}, "signals.* is inf"),
        ({"signals": ["a", "b"]}, "array of numbers"),
        ({"rho": [1, -0.5, 1]}, "rho.* is -0.5"),
        ({"rho": [1, np.nan, 1]}, "rho.* is nan"),
        ({"rho": [1, 1]}, "rho has shape"),
        ({"gamma": 1.5}, "gamma.* is 1.5"),
        ({"gama": 0.5}, "Did you mean 'gamma'"),
        ({"stop": 1}, "together"),
        ({"stop": 1, "outcomes": [1, 2, 3]}, "outcomes has shape"),
        ({"dt": 0.1}, "Give dt"),
        ({"dt": 0, "divergence": 1}, "dt.* is 0"),
        ({"rate": 1}, "built with a rate"),
        ({"terminated": 0.5}, "True"),
        (DENSE | {"x": [1.0, np.nan, 0]}, "x.* is nan"),
        (DENSE | {"x_next": [1.0, -np.inf, 0]}, "x_next.* is -inf"),
        (DENSE | {"x": [1.0, 0]}, "sparse=True"),
    ],
)
def test_a_bad_step_is_refused_and_changes_nothing(change, cause):
    sparse = not ("x" in change and "x_next" in change)
    good = GOOD if sparse else GOOD | DENSE
    upset, calm = (Horde(3, 2, [Question(0.9, 0.9)] * 3, sparse=sparse) for _ in range(2))
    upset.update(**good)
    with pytest.raises(InputError, match=cause):
        upset.update(**good | change)
    with pytest.raises(InputError, match=cause):
        upset.learn(**{name: [value] for name, value in (good | change).items()})
    upset.update(**good)
    calm.learn(**{name: [value] * 2 for name, value in good.items()})
    np.testing.assert_array_equal(upset.weights, calm.weights)


def test_a_batch_is_checked_to_its_end_before_it_starts():
    horde, x = Horde(3, 1, [Question(0.5)], sparse=True), np.zeros((200_000, 1), int)
    with pytest.raises(InputError, match=r"rho\[199999\] is -1"):
        horde.learn(x, np.ones(len(x)), x, rho=np.append(np.ones(len(x) - 1), -1))
    assert not horde.weights.any()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Question(1.1), "gamma must be from 0 to 1"),
        (lambda: Question(0.5, np.nan), "lam"),
        (lambda: Question(0.5, rate=1), "not both"),
        (lambda: Horde(0, 1, [Question(0)]), "features"),
        (lambda: Horde(1, 1, [0.9]), "habitus.Question"),
        (lambda: Horde(1, 1, [Question(0)], rule="tdcr"), "Did you mean"),
        (lambda: Horde(1, 1, [Question(0)], device="gpu"), "cpu, cuda"),
        (lambda: Horde(1, 1, [Question(0)], step_size=-1), "step_size is -1"),
        (lambda: Horde(2, 1, [Question(0)], initial_weights=[1, np.nan]), "is nan"),
        (lambda: Horde(2, 1, [Question(0)], initial_weights=[1, 2, 3]), "shape"),
        (lambda: Horde(10**6, 10**6, [Question(0)] * 5), r"needs 40,000\.\d GB"),
        (lambda: Horde(1, 1, [Question()]).update([1], [1], [1]), "Give gamma"),
        (lambda: Horde(1, 1, [Question(rate=1)]).update([1], [1], [1]), "Give dt"),
        (lambda: Horde(1, 1, [Question(0)], rule="tree-backup").update(1, 1, 1, rho=2), "pi"),
        (lambda: Horde(1, 1, [Question(0)], sparse=True).predict([1]), "x is 1"),
        (lambda: Horde(1, 1, [Question(0)]).predict([1], questions=[1]), "from 0 to 0"),
    ],
)
def test_a_bad_design_is_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_false_is_a_ratio_of_zero():
    assert Horde(1, 1, [Question(0)]).update([1], [1], [1], rho=False) == 0


def test_divergence_names_the_question_and_never_reaches_a_file(tmp_path):
    questions = [Question(0), Question(0, name="hasty")]
    horde = Horde(1, 1, questions, rule="td", step_size=[0.1, 5])
    horde.save(tmp_path / "horde")
    with pytest.raises(DivergenceError, match=r"Question 1.*hasty"):
        for _ in range(100):
            assert np.isfinite(horde.update([1], [1], [1])).all()
    for use in (
        lambda: horde.weights,
        lambda: horde.predict([1]),
        lambda: horde.save(tmp_path / "horde"),
    ):
        with pytest.raises(DivergenceError):
            use()
    assert not Horde.load(tmp_path / "horde").weights.any()
