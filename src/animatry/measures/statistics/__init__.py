"""Statistics whose unit is the independent evolutionary run. Intervals are 95%.

NaN values are left out. An answer that the data cannot give is `Undefined`, a NaN with a reason.
"""

from animatry.measures.statistics.comparison import compare
from animatry.measures.statistics.correlation import correlations, mean_correlation
from animatry.statistics.effects import effect_size, runs_needed, variance_explained
from animatry.statistics.intervals import ALPHA, Interval, contrast, mean, proportion
from animatry.statistics.samples import Undefined
from animatry.statistics.significance import p_value, permutation_p

__all__ = [
    "ALPHA",
    "Interval",
    "Undefined",
    "compare",
    "contrast",
    "correlations",
    "effect_size",
    "mean",
    "mean_correlation",
    "p_value",
    "permutation_p",
    "proportion",
    "runs_needed",
    "variance_explained",
]
