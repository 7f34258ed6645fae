"""Genes, wiring, clamps, files and mistakes, on brains small enough to work out by hand."""

import json

import numpy as np
import pytest

from animatry import Brain, Bytes, Gene, Network, Script, evaluate, record
from animatry.brains import Cohort
from animatry.brains.controllers import read_controller
from animatry.brains.genes import Coordinates
from animatry.engine import TaskError
from animatry.engine.brain_checks import check_brain
from tests.brains.own import Leaky, Listen


def test_coordinates_span_ranges_keep_ties_and_reflect():
    space = Coordinates(
        {
            "w": Gene((2, 2), 0, 10, tie="mirror"),
            "turn": Gene(2, -1, 3, tie=[1, -1]),
            "some": Gene(3, [0, 7, 0], [1, 7, 1]),
        }
    )
    assert space.size == 5
    values = space.values(np.array([[-1, 0.5, 0.5, 1.5, -7]]))
    assert values.tolist() == [[0, 7.5, 7.5, 0, 2, 0, 0.75, 7, 1]]
    assert space.of(values).tolist() == [[-1, 0.5, 0.5, 0.5, 1]]
    with pytest.raises(ValueError, match="gene w, which is outside that gene's range or breaks"):
        space.of(values + np.eye(9)[0])


def test_each_whole_number_gets_an_equal_share():
    space = Coordinates({"k": Gene((), 2, 5, discrete=True)})
    values = space.values(np.linspace(-1, 1, 400)[:, None])
    assert np.bincount(values.astype(int).ravel()).tolist() == [0, 0, 100, 100, 100, 100]
    assert (space.values(space.of(values)) == values).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gene(2.5, 0, 1), "shape is whole numbers"),
        (lambda: Gene(2, 1, 0), "range runs up"),
        (lambda: Gene(2, 0, np.inf), "finite limits"),
        (lambda: Gene(2, [0, 0, 0], 1), r"range of shape \(3,\)"),
        (lambda: Gene(2, 0, 1.5, discrete=True), "whole numbers"),
        (lambda: Gene(2, 0, 1, tie="left"), "a tie is"),
        (lambda: Gene(2, 0, [0, 1], tie="same"), "fixed to one that evolves"),
        (lambda: Leaky().build(2, 1, w=0, w_out=0, tau=1), "needs a value for its gene w_in"),
        (lambda: Leaky().random(2, 1)[0].replace(w_in=np.ones((2, 3))), r"\(3, 2\), but was"),
        (lambda: Leaky().random(2, 1)[0].replace(tau=np.nan), "finite"),
        (lambda: Leaky().random(2, 1)[0].clamp({"z": 0}), r"no neuron 'z'.*y\[0\]"),
        (lambda: Cohort.of([Leaky(hidden=n).random(2, 1)[0] for n in (1, 2)]), "differ in their"),
    ],
)
def test_bad_genes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


class Relay(Brain):
    """The input reaches unit 0 through a private field, and the output reads a local variable."""

    units = ("y",)

    def genes(self, inputs, outputs):
        return {"w": Gene((2, 2), -5, 5)}

    def start(self, g):
        return {"y": np.zeros(2), "heard": 0.0, "fuel": 1000.0}

    def step(self, g, s, x):
        y = g.w @ s.y + np.stack([s.heard, 0.0])
        outputs = -2 * y[1], 1000 - s.fuel
        s.y, s.heard, s.fuel = y, x[0], s.fuel - 2e-5
        return outputs


RELAY = Relay().build(2, 2, w=[[0, 0], [3, -0.5]])


def test_wiring_passes_through_private_fields_and_stops_at_zeros():
    links = {(s, t, d): w for s, t, w, d in zip(*(x.tolist() for x in RELAY.wiring), strict=True)}
    assert links == {(0, 4, True): 1, (4, 5, True): 3, (5, 5, True): -0.5, (5, 2, False): -2}
    assert RELAY.connections == 2


def test_a_clamp_reaches_code_that_goes_on_with_a_local_variable():
    assert RELAY.run([[1, 0], [0, 0], [0, 0]])[:, 0].tolist() == [0, 0, -6]
    assert RELAY.clamp({"y[1]": 4}).run([[1, 0]] * 3)[:, 0].tolist() == [-8] * 3


def two_units(step):
    parts = {"units": ("y",), "start": lambda self, g: {"y": np.zeros(2)}, "step": step}
    return type("Two", (Brain,), parts | {"__module__": __name__})().build(1, 1)


def by_items(self, g, s, x):
    s.y[0] = 2 * x[0] + s.y[1]
    s.y[1] = 3 * s.y[0]
    return s.y[1]


def by_locals(self, g, s, x):
    first = 2 * x[0] + s.y[1]
    second = 3 * first
    s.y = np.stack([first, second])
    return second


def with_a_copy(self, g, s, x):
    s.y[0] = 2 * x[0]
    s.y[1] = s.y[0]
    return 3 * s.y[0]


def with_a_trace(self, g, s, x):
    s.y[:] = x[0], 2 * x[0]
    return 6 * x[0]


LAYERS = {(0, 2, False), (3, 2, True), (2, 3, False), (3, 1, False)}


@pytest.mark.parametrize(
    ("step", "lesioned", "links"),
    [
        (by_items, [0, 0], LAYERS),
        (by_locals, [0, 0], LAYERS),
        (with_a_copy, [0, 6], {(0, 2, False), (2, 3, False), (2, 1, False)}),
        (with_a_trace, [6, 6], {(0, 2, False), (0, 3, False), (0, 1, False)}),
    ],
)
def test_clamps_and_wiring_follow_layers_and_copies(step, lesioned, links):
    one = two_units(step)
    assert [one.clamp({unit: 0}).run([[1]]).item() for unit in one.unit_names] == lesioned
    source, target, _, delayed = (x.tolist() for x in one.wiring)
    assert set(zip(source, target, delayed, strict=True)) == links


def test_a_brain_with_no_units_has_a_wiring():
    assert not len(Leaky(hidden=0).random(2, 1)[0].wiring.source)


def test_a_clamped_network_runs_as_if_its_neuron_were_held():
    network = Network.build(2, 1, [(0, 3, 1), (3, 2, 2), (1, 2, 1)], hidden=1, activation="linear")
    assert network.clamp({"n3": 0.5}).run([[9, 1]]).item() == 2
    assert network.clamp({0: 3}).run([[9, 1]]).item() == 7


def test_a_slow_leak_in_a_brain_is_not_lost_in_float32():
    spent = record(Listen(), RELAY, episodes=1).trials()[0][:, 3]
    np.testing.assert_allclose(spent, 2e-5 * np.arange(len(spent)), rtol=1e-3)


def test_a_unit_that_is_only_added_to_is_recorded_as_it_grows():
    def tally(task, s, x):
        s.heard += np.tanh(x[0])
        return 0, 0

    (trial,) = record(Listen(), Script(tally, {"heard": 0.0}), episodes=1).trials()
    np.testing.assert_allclose(trial[:, 4], np.tanh(trial[:, 0]).cumsum(), atol=1e-5)


def test_networks_scripts_and_brains_can_be_recorded_together():
    still = Script(lambda task, s, x: (s.level, 0), {"level": 0.5})
    members = [Network.build(2, 2, hidden=1), RELAY, still]
    together = record(Listen(), members, episodes=1)
    assert together.units == [("n4",), ("y[0]", "y[1]"), ("level",)]
    assert together.to_frame().groupby("controller")["level"].count().tolist()[:2] == [0, 0]
    for member, total in zip(members, together.scores["total"], strict=True):
        assert record(Listen(), member, episodes=1).scores["total"][0] == total


class Chorus(Brain):
    """A voice for each 42 in the genome, as loud as the byte after it."""

    def genes(self, inputs, outputs):
        return {"dna": Bytes(8, 1, 100)}

    def develop(self, g, inputs, outputs):
        return {"voices": g.dna[1:][g.dna[:-1] == 42] / 100}

    def step(self, g, s, x):
        return g.voices.sum(), 0.0


def test_genomes_that_develop_to_different_sizes_are_padded():
    members = [Chorus().build(2, 2, dna=x) for x in ([7], [42, 50], [42, 10, 42, 20, 42, 30])]
    totals = evaluate(Listen(steps=1), members, episodes=1)["total"]
    np.testing.assert_allclose(totals.ravel(), [0, 0.5, 0.6], rtol=1e-6)


def test_padding_that_would_change_the_outputs_is_refused():
    class Average(Chorus):
        def genes(self, inputs, outputs):
            return {"dna": Bytes(600, 1, 1000)}

        def step(self, g, s, x):
            return g.voices.sum() / (1 + len(g.voices)), 0.0

    with pytest.raises(TaskError, match="padded with zeros, but that changes the outputs"):
        check_brain(Average())
    unequal = [Average().build(2, 2, dna=x) for x in ([42, 50], [42, 10, 42, 20])]
    with pytest.raises(TaskError, match="padded with zeros"):
        evaluate(Listen(steps=1), unequal)


def test_brains_that_differ_only_in_a_private_attribute_are_run_apart():
    class Steady(Brain):
        _level: float = 0.0

        def step(self, g, s, x):
            return self._level, 0.0

    low, high = Steady(), Steady()
    low._level, high._level = 1.0, 3.0
    assert evaluate(Listen(steps=1), [low, high], episodes=1)["total"].tolist() == [[1], [3]]
    assert len(Cohort.of([Steady().build(2, 2), Steady().build(2, 2)])) == 2
    with pytest.raises(ValueError, match="differ in a private attribute"):
        Cohort.of([low.build(2, 2), high.build(2, 2)])


def test_a_cohort_is_taken_from_by_a_mask_and_made_only_of_its_kind():
    many = Leaky().random(2, 2, 3)
    assert list(many.take(np.array([False, False, True]))) == list(many.take([-1])) == [many[2]]
    with pytest.raises(ValueError, match="no controllers"):
        Cohort.of([])
    with pytest.raises(TypeError, match="not Network"):
        Cohort.of([Network.build(2, 2)])


def test_a_file_takes_only_the_brain_that_it_was_saved_with(tmp_path):
    Leaky(hidden=2).random(2, 1)[0].save(path := tmp_path / "one.json")
    assert read_controller(path, Leaky).brain == Leaky(hidden=2)
    with pytest.raises(ValueError, match="Leaky, is not part of animatry"):
        read_controller(path).run([[0, 0]])
    with pytest.raises(ValueError, match="has hidden = 2, not 3"):
        read_controller(path, Leaky())
    with pytest.raises(ValueError, match="brain is Leaky, not Relay"):
        read_controller(path, Relay)
    with pytest.raises(ValueError, match="load_controller"):
        Network.load(path)
    document = json.loads(path.read_text())
    before = read_controller(path, Leaky)
    path.write_text(json.dumps(document, sort_keys=True))
    assert read_controller(path, Leaky) == before
    for change, message in [
        ({"version": 2}, "upgrade animatry"),
        ({"genes": document["genes"] | {"tau": [1, 2, 3]}}, "gene tau has the shape"),
        ({"genes": document["genes"] | {"w": [[1, 2], [3]]}}, "one.json"),
        ({"clamped": {"9": 1}}, "neuron 9 is clamped"),
    ]:
        path.write_text(json.dumps(document | change))
        with pytest.raises(ValueError, match=message):
            read_controller(path, Leaky)


def changed(**parts):
    return type("Changed", (Leaky,), parts | {"__module__": __name__})()


@pytest.mark.parametrize(
    ("brain", "message"),
    [
        (changed(step=lambda self, g, s, x: s.y), "3 values, but there are 2 outputs"),
        (changed(step=lambda self, g, s, x: None), "must return the 2 outputs"),
        (changed(step=lambda self, g, s, x: x[:2] if x[0] > 0 else -x[:2]), "cannot branch"),
        (changed(step=lambda self, g, s, x: setattr(g, "w", 0)), "cannot change during a life"),
        (changed(step=lambda self, g, s, x: g.taus), "did you mean 'tau'"),
        (changed(step=lambda self, g, s, x: np.random.default_rng().random(2)), "s.normal"),
        (changed(step=lambda self, g, s, x: s.delayed(x[:2], 1)), "keep the past in a field"),
        (changed(step=lambda self, g, s, x: np.sqrt(x[:2])), "an output became NaN"),
        (changed(units=("z",)), "`units` names 'z'"),
        (changed(units="y"), "must be a tuple"),
        (changed(output_range=(0, 1)), "outside output_range"),
        (changed(genes=lambda self, i, o: {"w": np.zeros(3)}), "must be a Gene"),
    ],
)
def test_a_mistake_is_named(brain, message):
    with pytest.raises((TaskError, TypeError, AttributeError), match=message):
        check_brain(brain)
