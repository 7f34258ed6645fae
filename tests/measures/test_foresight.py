"""Prediction as information, on reaching and where the answer is known."""

import math

import numpy as np
import pytest

from animatry.measures import foresight, foresight_course, prediction
from animatry.tasks import Reaching
from animatry.tasks.reaching_scripts import SCRIPTS
from tests.measures.test_information import KEEPER, REFLEX, TASK, WILD, Cue, network

VELOCITY = "speed_x", "speed_y"
A_COPY = math.log2(1 + 0.1**-2) / 2


@pytest.mark.slow
def test_the_scripted_arms_rank_as_under_the_controls():
    controls = prediction(Reaching(), SCRIPTS.values(), episodes=200).set_axis(list(SCRIPTS))
    found = foresight(Reaching(), SCRIPTS.values(), VELOCITY, episodes=200).set_axis(list(SCRIPTS))
    predictive = controls["predictive"] == 1
    assert found["foresight"][predictive].min() > 2
    assert found["foresight"][~predictive].abs().max() < 0.2
    # The chaser stores its first sight of the target as the extrapolator does, and ignores it.
    assert found.loc["chase", ["foresight", "idle"]].tolist() == [0, "first_x, first_y"]
    assert found.loc["chase", "held"] > 2


@pytest.mark.slow
def test_that_owes_nothing_to_the_four_usual_headings():
    arms = [SCRIPTS["chase"], SCRIPTS["extrapolate"]]
    found = foresight(Reaching(heading_spread=180), arms, VELOCITY, episodes=100)
    assert found["foresight"][0] == 0
    assert found["foresight"][1] > 2


def test_a_kept_cue_is_known_to_the_resolution_once_it_is_not_sensed():
    found = foresight_course(TASK, KEEPER, "state.cue", at=[0, 1, 11])
    assert found.values == pytest.approx([0, A_COPY, A_COPY], abs=0.2)


def test_what_is_sensed_leaves_no_room_for_foresight():
    seen, kept = (foresight(TASK, KEEPER, "state.cue", at=[step]).iloc[0] for step in (0, 5))
    found = [*seen[["sensed", "foresight"]], *kept[["sensed", "foresight"]]]
    assert found == pytest.approx([A_COPY, 0, 0, A_COPY], abs=0.2)


def test_memory_counts_only_if_it_changes_what_is_done():
    hoarder = network([(0, 3, 1), (1, 2, 1)], [(3, 3, 1)])
    found = foresight(TASK, [KEEPER, hoarder, REFLEX, network(hidden=0)], "state.cue")
    assert found["foresight"].tolist() == pytest.approx([A_COPY, 0, 0, 0], abs=0.1)
    assert found["held"].tolist() == pytest.approx([A_COPY, A_COPY, 0, 0], abs=0.1)
    assert found["idle"].tolist() == ["", "n3", "", ""]


def test_a_finer_function_of_the_senses_is_no_foresight():
    """A linear reader of the inputs cannot find the square of one, and a unit can show it."""

    class Squared(Cue):
        def start(self, rng, episodes):
            first = super().start(rng, episodes)
            return first | {"square": first["hiss"] ** 2}

    bent = network([(1, 3, 0.3), (3, 2, 1)], activation="sin", bias=[0, math.pi / 2, 0])
    assert foresight(Squared(), bent, "square")["held"].item() == 0


def test_the_future_of_a_swing_is_told_by_its_past_as_theory_says():
    class Swing(Cue):
        """Each hiss is 0.8 of the one two steps before, and fresh noise."""

        def start(self, rng, episodes):
            first = super().start(rng, episodes)
            for step in range(2, self.steps):
                first["hiss"][:, step] = first["hiss"][:, [step - 2, step]] @ [0.8, 0.6]
            return first

    delay = network([(1, 3, 1), (4, 2, 1)], [(3, 4, 1)])
    found = [
        foresight(Swing(), delay, "input.hiss", ahead=ahead, episodes=2000)["foresight"].item()
        for ahead in (0, 1, 2)
    ]
    assert found == pytest.approx([0, math.log2(1.01 / 0.37) / 2, 0], abs=0.04)


def test_a_row_without_a_value_says_why():
    found = foresight(TASK, [WILD, KEEPER], "state.cue")
    assert np.isnan(found["foresight"]).tolist() == [True, False]
    assert "not always finite" in found["note"][0]
