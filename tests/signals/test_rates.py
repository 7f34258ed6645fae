"""A time becomes samples only at a rate that is known, and a bare number is always samples."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from animatry import phi
from animatry.signals.rates import samples
from animatry.signals.sources import as_recording

NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["Fz", "Cz"])
SECONDS = np.arange(600) / 250


@pytest.mark.parametrize(
    "lag",
    [
        5,
        "5",
        np.int8(5),
        "20 ms",
        "20ms",
        ".02 S",
        timedelta(seconds=0.02),
        np.timedelta64(20, "ms"),
    ],
)
def test_ways_to_say_five_samples(lag):
    assert samples(lag, 250) == samples(lag, 256) == 5


@pytest.mark.parametrize(
    ("lag", "rate", "message"),
    [
        *((lag, 250, "whole number") for lag in (0, -1, 0.02, 2.0, True, "0 ms", "0.02", "2 Hz")),
        ("20 ms", None, "give rate="),
        ("20 ms", 128, r"2.56 samples: give 2 \(15.62 ms\) or 3"),
        ("1 ms", 100, r"give 1 \(10 ms\)$"),
    ],
)
def test_refusals(lag, rate, message):
    with pytest.raises(ValueError, match=message):
        samples(lag, rate)


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("Time (s)", SECONDS, 250),
        ("time_ms", 1000 * (SECONDS + 9 * (SECONDS > 1)), 250),
        ("timestamp", pd.Timestamp("2020-01-01") + pd.to_timedelta(SECONDS, "s"), 250),
        ("time", [f"10:00:{second:06.3f}" for second in SECONDS], 250),
        ("time", SECONDS, None),
        ("times", SECONDS, None),
        ("sample", np.arange(600), None),
    ],
)
def test_a_clock_gives_the_rate_only_if_its_unit_is_plain(name, times, rate):
    assert as_recording(NOISE.assign(**{name: times})).rate == rate


def test_a_given_rate_must_agree_with_the_recording():
    assert phi.estimate(NOISE, lag="20 ms", rate=100).lag == 2
    with pytest.raises(ValueError, match="recording's is 250 Hz"):
        phi.estimate(NOISE.assign(seconds=SECONDS), rate=100)
    with pytest.raises(ValueError, match="above 0"):
        phi.estimate(NOISE, rate=0)
