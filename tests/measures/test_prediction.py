import numpy as np
import pytest

from animatry.measures import lead_course, prediction
from animatry.tasks import Reaching
from animatry.tasks.reaching_scripts import SCRIPTS


@pytest.fixture(scope="module")
def table():
    return prediction(Reaching(), SCRIPTS.values(), episodes=200).set_axis(list(SCRIPTS))


def test_only_the_extrapolator_is_predictive(table):
    assert table.index[table["predictive"] == 1].tolist() == ["extrapolate"]


def test_searching_beats_the_decoys_but_only_by_touch(table):
    search = table.loc["search"]
    assert search["on_target"] > 10 * max(search["decoy"], search["numb"])
    assert search["blind"] == search["on_target"]


def test_the_extrapolator_needs_its_target_and_its_delay_but_no_particular_motion(table):
    arm = table.loc["extrapolate"]
    assert arm[["decoy", "blind", "half_delay", "double_delay"]].max() < 0.03
    assert arm[["numb", "half_speed", "double_speed", "turned"]].min() > 0.6


def test_lead_within_an_attempt():
    lead = lead_course(Reaching(), [SCRIPTS["chase"], SCRIPTS["extrapolate"]], episodes=200)
    np.testing.assert_allclose(lead[:, 1:5], [[0] * 4, [1] * 4], atol=0.06)
