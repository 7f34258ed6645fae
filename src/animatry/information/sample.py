"""What an estimator is given: rows, whose columns make up a few variables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from animatry.information.rows import Lagged, Rows

Variable = Sequence[NDArray[Any]]  # Blocks of (rows, columns), side by side.

_APART = 1 << 40  # Times in different trials differ by more than any trial lasts.


class Sample:
    """Each variable is a list of terms. One with no terms, such as an empty condition, is constant.

    Attributes:
        widths: The number of each variable's columns.
    """

    def __init__(self, variables: Sequence[Sequence[Lagged]]) -> None:
        # With one lag to a term, the blocks of an unbroken recording are views of it.
        split = [[Lagged(t.trials, (lag,)) for t in terms for lag in t.lags] for terms in variables]
        self.rows = Rows(*(term for terms in split for term in terms))
        self.widths = [sum(term.width for term in terms) for terms in split]
        self._terms = [len(terms) for terms in split]

    @classmethod
    def of(cls, variables: Sequence[Variable], like: "Sample | None" = None) -> Self:
        """From blocks whose rows are lined up already, and fall at the times of those `like`."""
        sample = cls([[Lagged([block]) for block in blocks] for blocks in variables])
        if like is not None:
            sample.times = like.times
        return sample

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def variables(self) -> list[Variable]:
        blocks = iter(self.rows.blocks())
        return [[next(blocks) for _ in range(count)] for count in self._terms]

    @cached_property
    def times(self) -> NDArray[np.int64]:
        """When each row falls, in samples. They rise, and those of two trials are never near."""
        kept = enumerate(self.rows.kept())
        return np.concatenate([np.flatnonzero(mask) + trial * _APART for trial, mask in kept])

    def columns(self, variables: Sequence[int]) -> list[int]:
        """The places of some variables' columns among all."""
        starts = np.cumsum([0, *self.widths])
        return [column for v in variables for column in range(starts[v], starts[v + 1])]

    def reordered(self, order: NDArray[np.intp]) -> "Sample":
        """With the first variable's rows in another order."""
        moved, *others = self.variables
        return Sample.of([[block[order] for block in moved], *others], like=self)
