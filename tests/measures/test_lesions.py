import numpy as np
import pytest

from animatry import Network, Task
from animatry.measures import MemoryLesion, lesion, lesion_table


class Recall(Task):
    """Repeat the previous step's cue."""

    inputs, outputs = ("cue", "distraction"), ("answer",)
    steps: int = 50

    def start(self, rng, episodes):
        return {"cue": 0, "wanted": 0, "right": 0}

    def sense(self, s):
        s.wanted, s.cue = s.cue, np.sign(s.normal())
        return s.cue, s.normal()

    def act(self, s, outputs):
        s.right += outputs[0] * s.wanted > 0.5

    def score(self, s):
        return {"right": s.right / (self.steps - 1)}


# The cue passes through neuron 3, a step late. Neuron 4 and its connections do nothing.
IDLE = [(1, 4, 1.0)] * 8
REMEMBERS = Network.build(2, 1, [(3, 2, 5.0), *IDLE], delayed=[(0, 3, 5.0)], hidden=2)


def test_lesions_find_exactly_the_path_that_matters():
    table = lesion_table(Recall(), REMEMBERS, episodes=16, controls=50).set_index(["lesion", "of"])
    harmful = {
        ("memory", "all"),
        ("input", "cue"),
        ("neuron", 3),
        ("connection", 0),
        ("connection", 9),
    }
    assert table["change"].to_dict() == {key: -float(key in harmful) for key in table.index}
    memory = table.loc["memory", "all"]
    assert memory["random_change"] == pytest.approx(-0.2, abs=0.12)  # 2 of 10 connections matter
    assert memory["random_lower"] == pytest.approx(-memory["random_change"])


def test_the_memory_measure_spares_a_network_without_any():
    reflex = Network.build(2, 1, [(0, 2, 5.0)])
    (intact, lesioned, _), unmoved = MemoryLesion(episodes=16)(Recall(), [REMEMBERS, reflex], 0)
    assert (intact, lesioned) == (1, 0)
    assert unmoved == pytest.approx([unmoved[0]] * 3)


def test_a_lesion_silences_only_what_is_named():
    assert np.flatnonzero(lesion(REMEMBERS, neurons=[1], memory=True).weight).tolist() == [0]
    assert np.flatnonzero(lesion(REMEMBERS, connections=[2]).weight == 0).tolist() == [2]
