import numpy as np
import pytest

from habitus.agents.callbacks import Point
from habitus.experiments.statistics import iqm, iqm_estimate, probability_of_improvement
from habitus.experiments.summary import equal_terms_table
from habitus.experiments.trial import Run
from habitus.reports.page import ReportTable, Section, write_page


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert iqm([-100, 1, 2, 3, 4, 5, 6, np.inf]) == 3.5


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    runs = np.random.default_rng(0).normal(size=(200, 20))
    _, low, high = iqm_estimate(runs)
    assert 0.88 < np.mean((low < 0) & (high > 0)) < 0.99


def test_stratifying_keeps_differences_between_tasks_out_of_the_interval():
    assert tuple(iqm_estimate([0, 0, 0, 0], [8, 8, 8, 8])) == (4, 4, 4)
    assert iqm_estimate([0, 0, 0, 0, 8, 8, 8, 8]).low < 4


def test_the_probability_of_improvement_counts_pairs():
    assert probability_of_improvement([1, 2, 3], [2, 0]).value == pytest.approx(4.5 / 6)


def run_of(scores, steps=10, seconds=1):
    return Run(None, [Point(i * steps, i * seconds, score) for i, score in enumerate(scores)])


def test_a_run_has_converged_only_once_it_stays_near_its_final_score():
    lucky = run_of([0, 10, 2, 9.5, 8, 9, 11, 10])
    assert (lucky.rise_steps(), lucky.convergence_steps()) == (10, 50)
    assert run_of([0, 10, 0]).convergence_steps() == np.inf


def test_agents_are_compared_where_the_shortest_run_ends():
    quick, slow = run_of([0, 1, 2, 3], steps=20), run_of([4, 5, 6], seconds=2)
    table = equal_terms_table({"quick": [quick], "slow": [slow]})
    assert table.header[1:] == ["Score after 20 steps", "Score after 3 seconds"]
    assert table.rows == [["quick", "1", "3"], ["slow", "6", "5"]]


def test_a_users_text_stays_text_in_the_page(tmp_path):
    hostile = "<script>alert(1)</script>"
    page = write_page(
        tmp_path, hostile, [Section(hostile, [hostile, ReportTable([hostile], [[hostile]])])]
    )
    assert "<script" not in page.read_text()
