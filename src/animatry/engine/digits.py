"""Between the float64 state that `start` and `score` see, and the rows that lanes hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.engine.episodes import Episodes
from animatry.lanes.pairs import Pair
from animatry.lanes.sums import Sums
from animatry.lanes.terms import NUMBER

Floats = NDArray[np.float64]


@dataclass
class Digits:
    """It serves any episodes of the same form as those that it was made for."""

    dtype: np.dtype[Any]
    episodes: Episodes = field(repr=False)
    absent: frozenset[str]
    """The arrays that are not read back from the lanes, since no step assigns them."""
    tailed: tuple[str, ...] = ()
    """The fields that have a second set of rows, in the order of those."""
    fixed: tuple[str, ...] = ()
    """The numbers that no step assigns."""
    firsts: tuple[tuple[str, str], ...] = ()
    """A field, and one whose first value it may hold."""
    numbers: tuple[tuple[str, float, float], ...] = ()
    """A field, a number that it may hold, such as a limit, and that number as lanes hold it."""

    def __post_init__(self) -> None:
        self._given, self._read = self.episodes.rows(), self.episodes.rows(self.absent)
        self._count = max(rows.stop for rows in self._read.values())
        self._tails_given, self._tails_read = (
            np.r_[tuple(rows[name] for name in self.tailed if name in rows) or []].astype(int)
            for rows in (self._given, self._read)
        )
        self.episodes = replace(self.episodes.take(np.zeros(0, int)), shared={})

    @classmethod
    def of(
        cls,
        sums: Sums,
        episodes: Episodes,
        absent: frozenset[str],
        names: Mapping[int, str],
        tailed: Sequence[str],
    ) -> "Digits":
        """`names` has the field that begins at each row, for those that are not flags."""
        firsts, numbers = dict[tuple[str, str], None](), dict[tuple[str, float, float], None]()
        for row, name in names.items():
            for term in sums.sources(row):
                if term.function is NUMBER and np.ndim(term.value) == 0:
                    for number in float(term.value), -float(term.value):
                        pair = Pair.of(number)
                        held = pair.head + float(np.float32(pair.tail)) * (name in tailed)
                        if held != number:
                            numbers[name, number, held] = None
                elif term.function is not NUMBER and (origin := names.get(term.value)):
                    alike = episodes.shapes.get(origin) in (None, episodes.shapes.get(name))
                    if alike and origin not in episodes.from_zero:
                        firsts[name, origin] = None
        fixed = tuple(n for row, n in names.items() if row not in sums.stored and n not in absent)
        known = (*tailed,), fixed, (*firsts,), (*numbers,)
        return cls(np.dtype(np.float32), episodes, absent, *known)

    def rows(self, start: Floats) -> NDArray[Any]:
        """The rows of `start`, and then the tails."""
        if not self.tailed:
            return np.ascontiguousarray(start, self.dtype)
        return np.concatenate([_heads(start), _tails(start[self._tails_given])])

    def fields(self, rows: NDArray[Any], start: Floats) -> Floats:
        """The state that (rows, ..., episodes) hold, without the absent arrays.

        A first value or a limit comes back as it was given, so `score` can test for it with ==.
        """
        state = rows[: self._count].astype(float)
        if self.tailed:
            tails = rows[self._count : self._count + len(self._tails_read)]
            with np.errstate(invalid="ignore"):  # a head and its tail may be opposite infinities
                state[self._tails_read] -= 0 - tails  # which, unlike adding, keeps a zero's sign

        def given(name: str) -> Floats:
            return start[self._given[name], *[None] * (state.ndim - 2)]

        for name in self.fixed:
            state[self._read[name]] = given(name)
        for name, number, held in self.numbers:
            values = state[self._read[name]]
            np.copyto(values, number, where=values == held)
        for name, origin in self.firsts:
            exact, values = given(origin), state[self._read[name]]
            if ((heads := _heads(exact)) != exact).any():
                held_as = heads + _tails(exact).astype(float) if name in self.tailed else heads
                np.copyto(values, exact, where=values == held_as)
        return state


def _heads(values: Floats) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C")


def _tails(values: Floats) -> NDArray[np.float32]:
    heads = _heads(values)
    with np.errstate(invalid="ignore"):
        return np.where(np.isfinite(heads), values - heads, 0.0).astype(np.float32, order="C")
