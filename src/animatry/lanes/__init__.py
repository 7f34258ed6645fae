"""The vector number type, its maths, and cached compilation."""

from animatry.lanes import arrays, functions, indexing, reductions
from animatry.lanes.maths import logistic, rounded
from animatry.lanes.refusals import LaneError
from animatry.lanes.trace import Lanes

__all__ = [
    "LaneError",
    "Lanes",
    "arrays",
    "functions",
    "indexing",
    "logistic",
    "reductions",
    "rounded",
]
