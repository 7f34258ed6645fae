import json

import numpy as np
import pytest

import animatry
from animatry import Network, information
from animatry.brains import Ctrnn, Gru
from animatry.budget import OverBudget
from animatry.measures import GaussianIntegration, Phi, gaussian_integration
from animatry.tasks import Blocks, Reaching

TASK = Blocks(task=4)
A, B, C = 4, 5, 6  # The hidden neurons follow two inputs and two outputs.
LOOP = [(A, B, 0.9), (B, A, -0.7)]


def network(delayed, links=((0, A, 1.0), (1, B, -1.0))):
    return Network.build(2, 2, [*links, (A, 2, 4.0)], delayed=delayed, hidden=3)


def measured(controller, measure="phi_star", surrogates=0, **settings):
    return gaussian_integration(TASK, controller, measure, surrogates=surrogates, **settings)


def tabled(controller, surrogates=0, **settings):
    measure = GaussianIntegration(surrogates=surrogates, **settings)
    row = measure(TASK, [controller], 0)[0]
    return dict(zip((name[1:] for name in measure.columns("")), row, strict=True))


@pytest.fixture(scope="module")
def activity():
    """(episodes, steps, neurons)."""
    return np.array(*Phi(episodes=tuple(range(128))).trials(TASK, [network(LOOP)], 0))


@pytest.mark.parametrize("measure", ["phi_star", "phi_g", "whole_minus_sum"])
def test_it_is_the_measure_of_the_recurrent_neurons_activity(measure, activity):
    direct = information.integration(activity, measure, 2, channels=[A, B], shrinkage=0.05)
    row = tabled(network(LOOP), measure=measure, lag=2, shrinkage=0.05)
    assert list(row.values()) == pytest.approx(
        [direct.value, np.nan, 2, 1, 0, 128 * 34], nan_ok=True
    )


def test_named_signals_are_searched_or_cut_as_given(activity):
    direct = information.integration(activity, channels=[0, 1, A, B], shrinkage=0.01)
    found = measured(network(LOOP), signals=["inputs", "units"])  # The third unit is dead.
    assert (found.value, found.partition) == (pytest.approx(direct.value), direct.partition)
    atoms = information.phiid(activity[..., :2], activity[..., [A, B]], shrinkage=0.01)
    given = {"measure": "phiid", "partition": ["inputs", "units"]}
    assert dict(measured(network(LOOP), **given)) == pytest.approx(dict(atoms))
    assert tabled(network(LOOP), atom="xty", **given)["xty"] == pytest.approx(atoms["xty"])


def test_phiid_is_otherwise_across_the_cut_of_least_phi_r():
    atoms, least = (
        measured(network(LOOP), name, signals=["inputs", "units"]) for name in ("phiid", "phi_r")
    )
    assert (atoms.phi_r, atoms.details["cut"]) == (pytest.approx(least.value), least.cut)


def test_step_by_step_the_rows_are_the_episodes(activity):
    course = measured(network(LOOP), at=[10, 30], lag=2, surrogates=19)
    for step, value in zip(course.steps, course.values, strict=True):
        pairs = activity[:, [step - 2, step]][..., [A, B]]
        direct = information.integration(pairs, axes="trial,sample,channel", shrinkage=0.01)
        assert value == pytest.approx(direct.value)
    assert course.baseline.p == 0.05 and course.baseline.mean < course.value / 2
    assert len(json.loads(course.to_json())["steps"]) == len(course.to_frame()) == 2
    row = tabled(network(LOOP), at=[30, 10], lag=2)
    assert [row["phi_star"], row["at_10"], row["at_30"]] == [course.value, *course.values]


def test_what_is_the_same_in_every_episode_is_no_more_than_its_baseline():
    clock = Network.build(2, 2, [], delayed=[(A, B, 2.0), (B, A, -2.0)], hidden=2, bias=0.3)
    pooled = measured(clock, surrogates=3)
    assert pooled.value > 0.1 and pooled.baseline.mean == pytest.approx(pooled.value)
    assert measured(clock, stepwise=True, surrogates=3).value == 0


def test_dead_neurons_and_open_chains_add_nothing():
    dead = network([*LOOP, (C, A, 1.0), (A, C, 1e-12)])
    assert measured(dead).value == pytest.approx(measured(network(LOOP)).value)
    for controller in network(LOOP, links=()), network(LOOP[:1]):
        found = measured(controller)
        assert found.value == 0 and "loop" in str(found)
    for named in {"signals": "units"}, {"partition": ["inputs", "units"]}:
        assert measured(Network.build(2, 2, [(0, 2, 1.0)]), **named).value == 0


def test_twin_neurons_have_a_value_only_under_stated_noise():
    twins = network([(A, B, 0.5), (B, A, 0.5)], links=[(0, A, 1.0), (0, B, 1.0)])
    with pytest.raises(information.Singular, match="rank 1"):
        measured(twins, shrinkage=0)
    assert np.isnan(tabled(twins, shrinkage=0)["phi_star"]) and measured(twins).value > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lag": 36}, "span 37 steps"),
        ({"at": [0]}, "no value at step 0"),
        ({"signals": "nonsense"}, "no signal"),
        ({"signals": []}, "at least one"),
        ({"signals": "units", "partition": ["inputs", "units"]}, "not both"),
        ({"partition": ["units", "units"]}, "in two parts"),
        ({"measure": "phiid", "partition": ["inputs", "units", "outputs"]}, "two parts, not 3"),
        ({"atom": "xty"}, "belongs to"),
    ],
)
def test_what_cannot_be_measured_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        measured(network(LOOP), **settings)


def test_too_short_a_test_run_is_refused():
    task = Reaching()
    looped = Network.build(9, 2, [(0, 11, 1.0)], delayed=[(11, 12, 1), (12, 11, -1)], hidden=2)
    with pytest.raises(ValueError, match="there are 5 rows"):
        gaussian_integration(task, looped, episodes=1, lag=task.duration - 5)
    with pytest.raises(ValueError, match="at least 16"):
        gaussian_integration(task, looped, episodes=4, stepwise=True)


def test_brains_too_large_for_exact_phi_get_a_value():
    large = Gru(hidden=20, weight_limit=1).random(2, 2, seed=0)[0]
    row = tabled(large)
    assert (row["units"], row["upper_bound"]) == (20, 1) and row["phi_star"] > 0
    with pytest.raises(OverBudget):
        measured(large, hours=1e-6)


def test_it_is_tabled_and_can_guide_a_search(tmp_path):
    experiment = animatry.Experiment(
        task=TASK,
        controller=Ctrnn(hidden=1),
        optimiser={"name": "ga", "population": 6},
        measures={"integration": {"surrogates": 2}},
        fitness="integration_phi_star",
        generations=2,
        runs=1,
    )
    champion = animatry.run(experiment, tmp_path, workers=1, report=False).champions.iloc[0]
    assert champion["integration_phi_star"] > 0 and champion["integration_rows"] == 128 * 35
    assert champion["integration_baseline"] > 0
