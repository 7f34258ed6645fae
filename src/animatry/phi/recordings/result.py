"""Φ of a recording, with its uncertainty, its baseline and the verdict on it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from animatry.phi import plots
from animatry.phi.naming import bit_string
from animatry.phi.quantities import named
from animatry.phi.recordings.transitions import Estimate
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number
from animatry.signals.surrogates import in_words

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class RecordingResult(Result):
    """The measure in a recording, beside what chance would give.

    Attributes:
        estimate: The counts, the TPM and how they were obtained.
        state: The one state that was asked for, or None for the mean over time.
        phi: The measure, weighted by the time spent in each reachable state.
        per_state: (2**n,) the measure in each state; NaN where unvisited or unreachable.
        resampled: `phi` for each bootstrap resample of the transitions.
        surrogate: The kind of surrogate, such as "shift".
        surrogates: `phi` for each of them.
        weakest_cut: The senders and receivers between which influence is least evident.
        influence_p: The p-value for influence across every cut. Between continuous channels, only
            influence that no zero-lag mixture of independent sources explains is counted.
        signed_p: The same, assuming that no sources reach the channels with opposite signs. It is
            None where two-valued channels were tested as a system's own units.
        untested: Why influence could not be tested, or else "".
        remark: What shaped that test, such as outliers, or else "".
    """

    measure: str
    estimate: Estimate
    state: str | None
    phi: float
    per_state: Floats
    resampled: Floats
    surrogate: str
    surrogates: Floats
    weakest_cut: tuple[tuple[str, ...], tuple[str, ...]]
    influence_p: float
    signed_p: float | None
    untested: str
    remark: str

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the value that an endless recording would give."""
        values = self.resampled[~np.isnan(self.resampled)]
        if len(values) < 2:
            return math.nan, math.nan
        # Φ has kinks wherever a connection is absent, and there its bias grows like the noise.
        # Resampling multiplies the noise by √2, and so shows only √2 − 1 of that bias. The
        # interval allows for anything from no bias to all of it.
        bias = (values.mean() - self.phi) / (math.sqrt(2) - 1)
        low, high = sorted((self.phi, self.phi - bias))
        reach = 1.96 * values.std(ddof=1)
        return float(max(low - reach, 0)), float(high + reach)

    @property
    def baseline(self) -> float:
        """The surrogates' mean: what the same channels give when they are unrelated."""
        values = self.surrogates[~np.isnan(self.surrogates)]
        return float(values.mean()) if len(values) else math.nan

    @property
    def p(self) -> float:
        """The chance that unrelated channels would give as much."""
        return float(1 + (~(self.surrogates < self.phi)).sum()) / (1 + len(self.surrogates))

    @property
    def integrated(self) -> bool:
        """Whether influence crosses every cut, at the 5% level and with no assumption of signs.
        For two-valued units, `phi` must also exceed the baseline."""
        return self.influence_p <= _LEVEL and (self.signed_p is not None or self.p <= _LEVEL)

    @property
    def verdict(self) -> str:
        """What the recording shows, with any condition on which that rests."""
        return "; ".join(filter(None, [self._finding(), self.remark]))

    def _finding(self) -> str:
        senders, receivers = map(",".join, self.weakest_cut)
        continuous, chance = self.signed_p is not None, self.p > _LEVEL
        if self.untested:
            return f"no verdict on integration: {self.untested}"
        if self.integrated and continuous:
            text = "integrated: influence crosses every cut, and zero-lag mixing cannot explain it"
        elif self.integrated:
            text = (
                "integrated: above the baseline, with influence across every cut, "
                "if no unrecorded source is shared"
            )
        elif self.signed_p is not None and self.signed_p <= _LEVEL:
            text = "conditional: integrated if no sources reach the channels with opposite signs"
        elif chance:
            return "no evidence of integration: not above the baseline"
        elif continuous:
            return "no evidence of integration: mixing or one-way influence could explain it"
        else:
            return f"no evidence of integration: none that {senders} influences {receivers}"
        if constant := self.estimate.constant:
            text += f"; this leaves out the constant {', '.join(constant)}"
        return text + "; yet the value is not above its baseline" * chance

    @property
    def title(self) -> str:
        """What `phi` is."""
        where = f"in state {self.state}" if self.state else "weighted by time"
        return f"{named(self.measure).title}, {where}"

    @property
    def treatment(self) -> str:
        """What was done to make the surrogates."""
        return in_words(self.surrogate)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": named(self.measure).title,
            "phi": self.phi,
            "state": self.state,
            "interval": self.interval,
            "resamples": len(self.resampled),
            "baseline": self.baseline,
            "surrogate": self.surrogate,
            "surrogates": len(self.surrogates),
            "p": self.p,
            "weakest_cut": dict(zip(("senders", "receivers"), self.weakest_cut, strict=True)),
            "influence_p": self.influence_p,
            "signed_p": self.signed_p,
            "integrated": self.integrated,
            "verdict": self.verdict,
            "states": self._states(),
            **self.estimate.to_dict(),
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state."""
        return frame(self.measure, self._states(), ("state", "occupancy", "transitions", "phi"))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw `phi` and its interval against the surrogates."""
        return plots.baseline(
            self.phi, self.interval, self.surrogates, self.title, self.treatment, ax
        )

    def _states(self) -> list[dict[str, Any]]:
        states = map(bit_string, self.estimate.states)
        columns = self.estimate.occupancy, self.estimate.counts.sum(axis=1), self.per_state
        return [
            {"state": state, "occupancy": share, "transitions": transitions, "phi": phi}
            for state, share, transitions, phi in zip(
                states, *(c.tolist() for c in columns), strict=True
            )
        ]

    def _influence(self) -> list[tuple[str, str]]:
        if self.untested:
            return []
        senders, receivers = map(",".join, self.weakest_cut)
        signed = "" if self.signed_p is None else f"; {_p(self.signed_p)} if no signs are opposite"
        return [("weakest influence", f"{senders} on {receivers} ({_p(self.influence_p)}{signed})")]

    def __repr__(self) -> str:
        facts = [
            ("verdict", self.verdict),
            ("95% interval", " to ".join(map(number, self.interval))),
            (
                "baseline",
                f"{number(self.baseline)} from {len(self.surrogates)} surrogates with the "
                f"{self.treatment} ({_p(self.p)})",
            ),
            *self._influence(),
            *self.estimate.facts(),
        ]
        rows = [
            tuple(row.values())
            for row in self._states()
            if row["occupancy"] and self.state in (None, row["state"])
        ]
        header = ("state", "time", "transitions", named(self.measure).symbol)
        headline = f"{self.title} = {number(self.phi)}"
        return "\n".join([headline, *aligned(facts), "", *aligned([header, *rows])])


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
