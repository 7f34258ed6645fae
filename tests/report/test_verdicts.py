import math

import pytest

from animatry.measures.statistics import Interval
from animatry.report.findings import Claim


@pytest.mark.parametrize(
    ("low", "high", "sides", "verdict"),
    [
        (0.1, 0.3, {"above": 0}, "reproduced"),
        (0.1, 0.3, {"above": 0, "size": 0.6}, "reproduced"),
        (-0.3, -0.1, {"above": 0}, "not reproduced"),
        (-0.1, 0.3, {"above": 0}, "inconclusive"),
        (-0.1, 0.3, {"above": 0, "size": 0.6}, "not reproduced"),
        (-0.1, 0.7, {"above": 0, "size": 0.6}, "inconclusive"),
        (-0.3, -0.1, {"below": 0}, "reproduced"),
        (-0.3, 0.1, {"below": 0, "size": -0.6}, "not reproduced"),
        (-0.7, 0.1, {"below": 0, "size": -0.6}, "inconclusive"),
        (-5, 5, {"above": -10, "below": 10}, "reproduced"),
        (-5, 15, {"above": -10, "below": 10}, "inconclusive"),
        (11, 15, {"above": -10, "below": 10}, "not reproduced"),
        (math.nan, math.nan, {"above": 0, "size": 0.6}, "inconclusive"),
    ],
)
def test_the_rule(low, high, sides, verdict):
    assert Claim("", "", "", "", Interval(0.2, low, high), **sides).verdict == verdict
