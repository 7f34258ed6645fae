import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import gates, simulate, states

RING = 0.15 + 0.7 * gates(3, lambda a, b, c: (c, a, b))
CHAIN = 0.15 + 0.7 * gates(3, lambda a, b, c: (a, a, b))
STICKY = 0.05 + 0.9 * gates(3, lambda a, b, c: (a, b, c))


def analyse(make, repeats, **options):
    quick = {"surrogates": 19, "resamples": 0, "workers": 1}
    return [phi.from_recording(make(seed), seed=seed, **quick | options) for seed in range(repeats)]


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: np.random.default_rng(seed).normal(size=(200, 3)),
        lambda seed: simulate(STICKY, 300, seed),
        lambda seed: [simulate(STICKY, 4, [seed, trial]) for trial in range(100)],
    ],
    ids=["noise", "slow", "short trials"],
)
def test_independent_channels_have_phi_but_are_not_called_integrated(make):
    results = analyse(make, 20)
    assert min(each.phi for each in results) > 0
    assert sum(each.p <= 0.05 for each in results) <= 3
    assert not any(each.integrated for each in results)


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_coupled_channels_are_called_integrated(measure):
    assert all(
        each.integrated for each in analyse(lambda s: simulate(RING, 300, s), 8, measure=measure)
    )


def test_one_way_coupling_beats_the_baseline_but_is_not_integration():
    results = analyse(lambda seed: simulate(CHAIN, 500, seed), 20)
    assert sum(each.p <= 0.05 for each in results) >= 10
    assert sum(each.integrated for each in results) <= 1


def test_a_duplicated_channel_is_not_integration():
    result = phi.from_recording(simulate(STICKY, 500, 0)[:, [0, 0]])
    assert result.phi > 2 * result.baseline
    assert (result.integrated, result.influence_p) == (False, 1)


def test_the_interval_usually_holds_the_true_value_and_narrows():
    truth = phi.batch(RING, states(3)).mean()  # The ring visits every state equally.
    short, long = (
        np.array(
            [
                each.interval
                for each in analyse(lambda s, n=n: simulate(RING, n, s), 10, resamples=40)
            ]
        )
        for n in (300, 3000)
    )
    intervals = np.vstack([short, long])
    assert ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).sum() >= 16
    assert np.diff(long).mean() < np.diff(short).mean() / 2


def test_time_in_an_unreachable_state_is_left_out_and_not_taken_as_zero():
    trials = [[[1, 1], [0, 1], [1, 0], [0, 1], [1, 0], [0, 1]], [[0, 0]] * 4]
    found = phi.estimate(trials)
    average = phi.time_average(found)
    rest, a, b = (phi.iit3(found.tpm, state).phi for state in ((0, 0), (1, 0), (0, 1)))
    assert average.per_state == pytest.approx([rest, a, b, np.nan], nan_ok=True)
    assert average.phi == pytest.approx((4 * rest + 2 * a + 3 * b) / 9)
    assert average.phi > 0
    assert str(average) == f"Mean iit3 over time: {average.phi:.6f} (states: 3)"


def test_the_seed_alone_fixes_the_result():
    data = simulate(RING, 200, 0)
    one, many, other = (
        phi.from_recording(data, seed=s, workers=w) for s, w in ((0, 1), (0, 3), (1, 1))
    )
    assert one.to_json() == many.to_json() != other.to_json()
    assert one.phi == phi.time_average(phi.estimate(data)).phi
    assert "baseline" in str(one)


def test_a_handful_of_transitions_has_no_interval():
    assert np.isnan(phi.from_recording([[0.1, 2], [3, 1]]).interval).all()


def test_a_single_state():
    found = phi.estimate(simulate(RING, 300, 0))
    result = phi.from_recording(found, state=(1, 0, 0))
    assert (result.state, result.phi) == ("100", phi.iit3(found.tpm, (1, 0, 0)).phi)
    assert result.integrated


@pytest.mark.parametrize(
    ("channels", "options", "message"),
    [
        (8, {}, r"would take about \d+ days"),
        (1, {}, "two channels"),
        (2, {"surrogates": 5}, "19 surrogates"),
    ],
)
def test_refusals(channels, options, message):
    with pytest.raises(ValueError, match=message):
        phi.from_recording(np.random.default_rng(0).random((2000, channels)), **options)
