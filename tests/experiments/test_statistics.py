import numpy as np
import pytest

from habitus.experiments.statistics import iqm, iqm_estimate, probability_of_improvement
from habitus.reports.page import Section, Table, write_page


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


def test_a_users_text_stays_text_in_the_page(tmp_path):
    hostile = "<script>alert(1)</script>"
    page = write_page(
        tmp_path, hostile, [Section(hostile, [hostile, Table([hostile], [[hostile]])])]
    )
    assert "<script" not in page.read_text()
