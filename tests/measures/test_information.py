"""Information in a controller at work, where the answers are known."""

import json
import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import animatry
from animatry import Network, information, measures
from animatry.budget import Budget, OverBudget
from animatry.engine import Script
from animatry.measures import Foresight, Information, controller_information
from animatry.measures.signals import Recorder
from animatry.report.outcomes import outcomes
from animatry.tasks import Blocks, Poles
from tests.brains.own import Listen
from tests.conftest import slow
from tests.measures.test_any_brain import KINDS, lively


class Cue(animatry.Task):
    """A cue shows once, at the start. The other input is noise, and some episodes end early."""

    inputs, outputs = ("cue", "hiss"), ("answer",)
    fitness = "right"
    steps: int = 12

    def start(self, rng, episodes):
        number = np.arange(episodes)
        return {
            "cue": number % 2 * 2.0 - 1,
            "hiss": rng.normal(size=(episodes, self.steps)),
            "pair": animatry.Each(rng.normal(size=(episodes, 2))),
            "last": np.where(number % 4 < 2, 7, self.steps),
            "right": 0.0,
            "done": False,
        }

    def sense(self, s):
        return s.cue * (s.step == 0), s.hiss

    def act(self, s, outputs):
        s.right = outputs[0] * s.cue
        s.done = s.step >= s.last

    def score(self, s):
        return {"right": s.right}


def network(links=(), delayed=(), hidden=2, activation="linear", **more):
    return Network.build(2, 1, links, delayed=delayed, hidden=hidden, activation=activation, **more)


def explode(task, s, inputs):
    s.size = s.size * s.size
    return (0.0,)


TASK = Cue()
WILD = Script(explode, {"size": 2.0}).build(2, 1)
KEEPER = network([(0, 3, 1), (3, 2, 1)], [(3, 3, 1)])  # n3 holds the cue, and n4 is dead
ECHO = network([(1, 3, 1)], [(3, 4, 1)])  # n4 is the last hiss
REFLEX = network([(1, 3, 5), (1, 4, 3), (3, 2, 1)], activation="sin")


def told(controller, *named, **settings):
    return controller_information(TASK, controller, *named, **settings)


def test_names_are_those_of_a_recordings_table_and_give_its_values():
    table = animatry.record(TASK, KEEPER, episodes=5, seed=3, precision="float64").to_frame()
    run = Recorder(TASK, 5, 3, 0, Budget())
    for name in table.columns.drop(["controller", "episode"]):
        values = run.record(KEEPER, {"it": run.channels(KEEPER, [name])}, range(12))["it"]
        np.testing.assert_array_equal(values[~np.isnan(values)], table[name], name)
    labels = [c.label for c in run.channels(KEEPER, ["pair", "units", "answer", "n3"])]
    assert labels == ["state.pair[0]", "state.pair[1]", "unit.n3", "unit.n4", "output.answer"]


def test_a_kept_bit_is_one_bit_by_every_measure_and_no_row_joins_two_episodes():
    """The cue alternates, so a row across two episodes would lower the storage."""
    for measure in "entropy", "storage", "predictive_information":
        assert told(KEEPER, measure).value == pytest.approx(1)
    assert told(KEEPER, "storage", k=2).rows == 10 * 6 + 10 * 10
    assert told(KEEPER, "mutual_information", "units", "state.cue").value == pytest.approx(1)
    parts = told(KEEPER, "decomposition", "n3", "state.cue", other="answer").parts
    assert list(parts.values()) == pytest.approx([1, 0, 0, 0])
    assert told(KEEPER, "sensor_motor", "input.cue").value == pytest.approx(0.1)


def test_step_by_step_memory_takes_over_from_the_senses():
    found = told(KEEPER, "representation", "units", "state.cue", at=range(12), episodes=400)
    assert found.values == pytest.approx([0] + [1] * 11, abs=0.02)
    assert found.counts.tolist() == [400] * 8 + [200] * 4
    assert found.value == pytest.approx(0.9, abs=0.02)
    assert found.baseline.mean < 0.02
    assert found.baseline.p == 0.05


def test_transfer_is_found_at_its_lag_and_in_its_direction():
    there = told(ECHO, "transfer_entropy", "input.hiss", "n4", episodes=100, lag=1)
    assert there.value > 0.9
    assert (there.estimator, there.unit, there.details["bins"]) == ("discrete", "bits", 2)
    assert told(ECHO, "transfer_entropy", "input.hiss", "n4", episodes=100, lag=2).value < 0.01
    assert told(ECHO, "transfer_entropy", "n4", "input.hiss", episodes=100).value < 0.01


def test_by_default_transfer_is_sought_as_soon_as_the_source_can_act():
    pairs = ("state.hiss", "input.hiss"), ("input.hiss", "n3"), ("n3", "n4")
    found = [told(ECHO, "transfer_entropy", *pair, episodes=100) for pair in pairs]
    assert [one.details["lag"] for one in found] == [0, 0, 1]
    assert min(one.value for one in found) > 0.9
    # Another neuron is known as it was a step ago, when it could still act on the target.
    twins = network([(1, 3, 1), (1, 4, 1)])
    assert told(twins, "transfer_entropy", "input.hiss", "n3", given="n4").value > 0.9


def test_a_step_that_few_episodes_reach_does_not_cost_the_others_their_value():
    class Brief(Cue):
        def start(self, rng, episodes):
            return super().start(rng, episodes) | {
                "last": np.where(np.arange(episodes) < 60, 11, 7)
            }

    measure = Information(measure="entropy", source="pair", bins=8, at=[3, 9], episodes=1000)
    [row] = measure(Brief(), [KEEPER], 0)
    assert row == pytest.approx([6, 0.5, 6, math.nan], abs=0.1, nan_ok=True)


@pytest.mark.parametrize("fitness", ["right - it_storage", "right / (1 + it_storage)"])
def test_a_search_gains_nothing_by_losing_a_value_even_if_a_rehearsal_scores_0(fitness):
    class Mean(Cue):
        def score(self, s):
            return {"right": s.right / s.step if "-" in fitness else s.right}

    asked = {"it": Information(measure="storage")}
    [condition] = animatry.Experiment(
        task=Mean(), fitness=fitness, measures=asked
    ).conditions.values()
    assert math.isnan(condition.stand_ins["it"])


@pytest.mark.parametrize("estimator", ["discrete", "miller_madow", "gaussian", "ksg"])
def test_a_step_is_the_librarys_estimate_across_episodes(estimator):
    mixed = network([(0, 3, 1), (1, 3, 1)], [(3, 3, 0.5)])
    how = {"estimator": estimator, "episodes": 200, "surrogates": 1}
    found = told(mixed, "mutual_information", "input.hiss", "n3", lag=1, at=[5], **how)
    activity = animatry.record(TASK, mixed, episodes=200, precision="float64").activity[0]
    bins = {} if estimator in ("gaussian", "ksg") else {"bins": 2}
    expected = information.mutual_information(
        activity[:, 4, 1], activity[:, 5, 3], estimator=estimator, **bins
    )
    assert found.value == pytest.approx(expected.value)
    assert found.value > 0.02


@pytest.mark.parametrize("estimator", ["discrete", "gaussian", "ksg"])
def test_a_reflex_represents_nothing_however_coarsely_its_inputs_are_seen(estimator):
    how = {"estimator": estimator, "surrogates": 1}
    assert told(REFLEX, "representation", "units", "state.hiss", **how).value == 0
    assert told(network(hidden=0), "representation", "units", "state.cue", **how).value == 0


def test_time_passes_for_information_only_where_steps_are_pooled():
    clock = network(delayed=[(3, 3, 1)], bias=[0, 1, 0])
    pooled = told(clock, "mutual_information", "units", "step")
    assert pooled.value > 3
    assert pooled.baseline.mean == pytest.approx(pooled.value)
    assert told(clock, "mutual_information", "units", "step", stepwise=True).value == 0


def test_copies_and_dead_units_change_nothing_and_an_exact_function_has_no_value():
    copies = network([(1, 3, 1), (1, 4, -2)], [(3, 3, 0.5), (4, 4, 0.5)], hidden=3)
    one, all_three = (told(copies, "storage", n, estimator="gaussian") for n in ("n3", "units"))
    assert all_three.value == pytest.approx(one.value)
    assert one.value > 0.1
    exact = {"measure": "transfer_entropy", "target": "n4", "lag": 1, "estimator": "gaussian"}
    with pytest.raises(information.Singular, match="infinite"):
        told(ECHO, **exact)
    assert np.isnan(Information(**exact)(TASK, [ECHO], 0)).all()


def test_rounding_is_no_signal_and_overflow_is_no_value():
    assert told(network([(1, 3, 1e-9)]), "entropy").value == 0
    with pytest.raises(ValueError, match="size is not always finite"):
        told(WILD, "entropy")
    values = Information(measure="entropy")(TASK, [WILD, KEEPER], 0)
    assert np.isnan(values).tolist() == [[True], [False]]


def test_too_many_symbols_are_doubted_unless_every_case_was_counted():
    sparse = {"measure": "storage", "source": "inputs", "bins": 20}
    with pytest.warns(UserWarning, match="too many to count"):
        told(ECHO, **sparse)
    assert np.isnan(Information(**sparse)(TASK, [ECHO], 0)).all()
    world = ["offset", "size", "drift"]
    found = controller_information(Blocks(), lively("markov"), "entropy", world, at=[0])
    assert found.value == pytest.approx(6)


@pytest.mark.parametrize("name", [slow("dice"), "own"])
def test_any_brain_is_measured_and_knows_nothing_of_what_it_never_senses(name):
    one, task = lively(name), Listen()
    assert controller_information(task, one, "entropy", ["units", "outputs"]).value > 0
    found = measures.foresight(task, one, "state.patience", at=[10, 19], surrogates=5)
    assert abs(found["held"].item()) < 0.03


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"measure": "entropy", "source": "cue"}, 'write "input.cue" or "state.cue"'),
        ({"measure": "entropy", "source": "anser"}, 'no signal "anser".*output.answer'),
        ({"measure": "entropy", "source": []}, "needs the name of a signal as its source"),
        ({"measure": "representation"}, "needs the name of a signal as its target"),
        ({"measure": "storage", "target": "units"}, "storage has no target. It takes source, k"),
        ({"measure": "storage", "k": 12}, "span 13 steps, and an episode has only 12"),
        ({"measure": "storage", "at": [0]}, "no value at step 0.*from 1 to 11"),
        ({"measure": "storage", "stepwise": True, "episodes": 5}, "at least 16, and there are 5"),
        ({"measure": "storage", "at": [11], "episodes": 16}, "too few samples.*last until"),
        ({"measure": "storage", "estimator": "ksg", "bins": 4}, "bins are for counting"),
        ({"measure": "storage", "neighbours": 2}, 'belong to estimator="ksg"'),
        ({"measure": "storage", "clone": 1}, "no clone 1"),
    ],
)
def test_mistakes_are_refused_with_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        told(KEEPER, **settings)


def test_impossible_test_runs_are_refused_at_once():
    with pytest.raises(ValueError, match="the task lists 1"):
        Foresight(fields="speed").check(Poles())
    with pytest.raises(OverBudget, match="recording 20 episodes"):
        told(KEEPER, "storage", gigabytes=1e-6)


def test_a_course_prints_converts_and_draws():
    found = told(KEEPER, "decomposition", "n3", "state.cue", other="n4", at=[3, 9], episodes=20)
    table = found.to_frame()
    assert table[["step", "rows"]].to_numpy().tolist() == [[3, 20], [9, 10]]
    assert table["unique_a"].tolist() == pytest.approx([1, 1])
    assert json.loads(found.to_json())["steps"][0]["p"] == 0.05
    assert "decomposition = 1.000000 bits" in str(found)
    assert found.plot(Figure().subplots()).lines[0].get_ydata() == pytest.approx([1, 1])
    short = told(KEEPER, "storage", at=[3, 9], episodes=18)
    assert math.isnan(short.values[1])
    assert short.to_frame()["baseline"].isna().tolist() == [False, True]


@pytest.mark.slow
def test_an_experiment_tables_and_reports_them(tmp_path):
    few = {"of": "champions", "episodes": 100, "surrogates": 3}
    asked = {
        "r": Information(measure="representation", target="state.cue", at=[6], **few),
        "flow": {"name": "information", "measure": "transfer_entropy", **few},
        "foresight": {"fields": "state.cue", **few},
    }
    sizes = dict.fromkeys(("episodes", "validation_episodes", "test_episodes"), 8)
    experiment = animatry.Experiment(
        task=TASK, controller=KINDS["ctrnn"], measures=asked, generations=2, runs=1, **sizes
    )
    results = animatry.run(experiment, tmp_path, workers=1)
    [row] = results.champions.to_dict("records")
    assert {"flow_transfer_entropy", "flow_baseline"} & {*outcomes(results)} == {
        "flow_transfer_entropy"
    }
    assert row["r_representation"] == pytest.approx(row["r_at_6"])
    assert row["r_representation"] > row["r_baseline"]
    assert row["foresight"] > 0.5
    assert row["foresight_row_share"] == pytest.approx(5 / 6)
    assert row["flow_transfer_entropy"] > 0
    assert "r_representation" in next(tmp_path.rglob("report.html")).read_text("utf-8")
