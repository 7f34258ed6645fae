from functools import cache

import numpy as np
import pytest

from animatry import Network, evaluate
from animatry.engine import Script
from animatry.measures import lead_course, prediction
from animatry.tasks import Reaching
from animatry.tasks.reaching_scripts import SCRIPTS
from tests.conftest import slow, slow_except


@cache
def controls(script):
    return prediction(Reaching(), [SCRIPTS[script]], episodes=200).iloc[0]


@pytest.mark.parametrize("script", slow_except(["chase", "extrapolate"], SCRIPTS))
def test_only_the_extrapolator_is_predictive(script):
    assert controls(script)["predictive"] == (script == "extrapolate")


@pytest.mark.slow
def test_searching_beats_the_decoys_but_only_by_touch():
    search = controls("search")
    assert search["on_target"] > 10 * max(search["decoy"], search["numb"])
    assert search["blind"] == search["on_target"]


def test_the_extrapolator_needs_its_target_and_its_delay_but_no_particular_motion():
    arm = controls("extrapolate")
    assert arm[["decoy", "blind", "half_delay", "double_delay"]].max() < 0.1
    assert (
        arm[["numb", "half_speed", "double_speed", "turned"]].min() > 0.2
    )  # a quick one soon leaves


def test_lead_within_an_attempt():
    lead = lead_course(Reaching(), [SCRIPTS["chase"], SCRIPTS["extrapolate"]], episodes=200)
    np.testing.assert_allclose(lead[:, 1:5], [[0] * 4, [1] * 4], atol=0.2)


SHORT = {"steps": 1500}
CHASE, EXTRAPOLATE = SCRIPTS["chase"], SCRIPTS["extrapolate"]


class SeesThePresent(Reaching):
    def sensed(self, s):
        return self.target(s, 0)


class SeesThePresentThroughSense(Reaching):
    def sense(self, s):
        return Reaching(delay=0).sense(s)


class SeesAside(Reaching):
    """Its setting and its fields have the names that a probe might choose."""

    blind: float = 300.0

    def start(self, rng, episodes):
        return super().start(rng, episodes) | {"left": rng.uniform(1, 2, episodes), "behind": 0.0}

    def sensed(self, s):
        x, y = super().sensed(s)
        return x, y - self.blind * s.left


class OwnTarget(Reaching):
    """The path is in fields of its own, which `act` advances. It is sensed through a delay line."""

    def start(self, rng, episodes):
        x, y = rng.uniform(-120, 0, episodes), rng.uniform(70, 130, episodes)
        return super().start(rng, episodes) | {"x": x, "y": y}

    def target(self, s, offset):
        return s.x + 0.08 * offset, s.y

    def sensed(self, s):
        return s.delayed(s.x - 0.08 * 400, 100), s.y

    def act(self, s, outputs):
        super().act(s, outputs)
        s.x += 0.08


class OwnLag(Reaching):
    lag: int = 500

    def sensed(self, s):
        return self.target(s, -self.lag)


class FeelsTwice(Reaching):
    inputs = (*Reaching.inputs, "felt")

    def start(self, rng, episodes):
        return super().start(rng, episodes) | {"felt": False}

    def sense(self, s):
        return (*super().sense(s), s.felt)

    def act(self, s, outputs):
        super().act(s, outputs)
        s.felt = s.run > 0


def row_of(task, script):
    row = prediction(task, [script], episodes=64, seed=3).iloc[0]
    assert row["on_target"] == evaluate(task, script, episodes=64, seed=3)["on_target"].mean()
    return row


@pytest.mark.slow
@pytest.mark.parametrize("kind", [SeesThePresent, SeesThePresentThroughSense])
def test_an_arm_that_is_shown_the_true_target_does_not_predict(kind):
    row = row_of(kind(**SHORT), CHASE)
    assert row["on_target"] > 0.3 > 2 * row["blind"]
    assert row["decoy"] == pytest.approx(row["on_target"], abs=0.01)
    assert not row["predictive"]


@pytest.mark.slow
def test_an_arm_that_is_shown_the_wrong_place_misses():
    row = row_of(SeesAside(**SHORT), EXTRAPOLATE)
    assert row["on_target"] < 0.02
    assert not row["predictive"]


@pytest.mark.slow
def test_a_target_of_ones_own_is_hidden_and_the_controls_that_it_ignores_are_undefined():
    row = row_of(OwnTarget(**SHORT), EXTRAPOLATE)
    assert row["predictive"]
    assert row["on_target"] > 3 * max(row["blind"], row["decoy"])
    assert row["double_delay"] < 0.9 * row["on_target"]
    assert row[["half_speed", "double_speed", "turned"]].isna().all()


def test_a_delay_of_ones_own_is_the_one_that_is_changed():
    expected = row_of(Reaching(**SHORT), EXTRAPOLATE)
    assert row_of(OwnLag(**SHORT), EXTRAPOLATE).tolist() == expected.tolist()


@pytest.mark.slow
def test_touch_is_removed_by_whatever_way_it_arrives():
    search = SCRIPTS["search"]
    by_felt = Script(lambda task, s, x: search.control(task, s, [*x[:8], x[9]]), search.memory)
    row = row_of(FeelsTwice(**SHORT), by_felt)
    assert row["blind"] == row["on_target"] > 5 * row["numb"]


def test_lead_is_from_where_a_subclass_senses_the_target():
    lead = evaluate(OwnLag(lag=250, **SHORT), CHASE)["lead"]
    np.testing.assert_array_equal(lead, evaluate(Reaching(delay=250, **SHORT), CHASE)["lead"])


@pytest.mark.parametrize(
    "settings", [SHORT, SHORT | {"target_speed": 0}, slow(SHORT | {"delay": 0}), {"steps": 501}]
)
def test_dead_and_constant_arms_never_predict(settings):
    dead, constant = (
        Network.build(9, 2, links, activation="sigmoid") for links in ([], [(8, 9, 1)])
    )
    constant = constant.replace(bias=np.r_[np.zeros(9), 5, 5])
    table = prediction(Reaching(**settings), [dead, constant], episodes=64)
    assert np.isfinite(table.to_numpy()).all()
    assert (table["on_target"] == table["blind"]).all()
    assert not table["predictive"].any()


@pytest.mark.parametrize("settings", [{"target_speed": 0}, slow({"delay": 0})])
def test_without_a_lag_there_is_nothing_to_predict(settings):
    task = Reaching(**SHORT, **settings)
    row = row_of(task, CHASE)
    assert row["decoy"] == row["half_delay"] == row["on_target"] > 0.1
    assert not row["predictive"]
    assert np.isnan(lead_course(task, CHASE, episodes=64)).all()


@pytest.mark.parametrize(("steps", "stretches"), [(501, 1), (750, 1), (751, 2)])
def test_the_course_of_lead_covers_every_step(steps, stretches):
    task = Reaching(steps=steps, near_radius=1000)
    course = lead_course(task, CHASE, episodes=64)
    assert course.shape == (1, stretches)
    assert np.isfinite(course).all()
