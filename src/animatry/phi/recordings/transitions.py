"""The counted transitions of a recording, and the TPM that they give."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from animatry.phi.substrate import bit_string
from animatry.phi.tpms import Floats, independence_loss, state_table
from animatry.result import aligned
from animatry.signals.rates import in_words
from animatry.signals.recording import roles_in_words

Unseen = Literal["uniform", "off"]
Seed = int | np.random.SeedSequence | np.random.Generator
Counts = NDArray[np.int64]

_CHUNK = 1 << 16  # `bincount` widens its input; this much of it stays in the cache.


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The transitions of a recording, and the TPM that they give.

    States are numbered Σ bitᵢ·2ⁱ over the n channels.

    Attributes:
        transitions: Each counted transition in order of time, as present·2**n + next.
        occupancy: (2**n,) the share of the complete samples in each state.
        rest: (n,) each channel's usual value, 0 or 1, or its first if it has both equally often.
        settled: (n,) whether each is constant but for an opening transient or stray samples.
        thresholds: (n,) a channel is on when it is above its threshold.
        labels: The channels' names.
        lag: The samples between a state and its successor.
        unseen: The rule for a state that was never seen with a successor.
        trials: The number of unbroken trials.
        missing: The number of samples left out because a channel had no value.
        samples: Each channel's values before they were split, trial after trial; or () for a
            surrogate, which has transitions alone.
        trial_of_sample: The number of each one's trial.
        roles: The recording's columns that were not channels, each with what it was taken for.
        rate: Samples a second, if that is known.
    """

    transitions: NDArray[np.uint16]
    occupancy: Floats
    rest: NDArray[np.int64]
    settled: NDArray[np.bool_]
    thresholds: Floats
    labels: tuple[str, ...]
    lag: int
    unseen: Unseen
    trials: int
    missing: int
    samples: tuple[Floats, ...]
    trial_of_sample: NDArray[np.uint32]
    roles: dict[str, str]
    rate: float | None

    @cached_property
    def counts(self) -> Counts:
        """(2**n, 2**n) how often each state (row) was followed by each state (column)."""
        return count(self.transitions, len(self.labels))

    @cached_property
    def tpm(self) -> Floats:
        """(2**n, n) the share of each state's successors in which each channel is on."""
        return tpm_from_counts(self.counts, self.after_unseen)

    @property
    def after_unseen(self) -> Floats:
        """(n,) the chance that each channel is on after a state with no recorded successor."""
        return np.full(len(self.rest), 0.5) if self.unseen == "uniform" else self.rest.astype(float)

    @cached_property
    def varying(self) -> NDArray[np.bool_]:
        """(n,) whether each channel is both on and off among the transitions, and not settled."""
        return np.asarray((np.ptp(_recorded_states(self.counts), axis=0) > 0) & ~self.settled)

    @property
    def constant(self) -> tuple[str, ...]:
        """The channels that never change, or only settle. Φ and the coverage leave them out."""
        return tuple(self.labels[channel] for channel in np.flatnonzero(~self.varying))

    @property
    def unseen_states(self) -> tuple[str, ...]:
        """The states with no recorded successor, as bit strings with the first channel first.
        A constant channel has its usual value in them all."""
        states, fixed = state_table(len(self.labels)), ~self.varying
        possible = (states == self.rest)[:, fixed].all(axis=1)
        seen = np.isin(self.canonical_states, self.canonical_states[self.counts.any(axis=1)])
        return tuple(map(bit_string, states[possible & ~seen]))

    @property
    def coverage(self) -> float:
        """The share of the varying channels' states that have a recorded successor."""
        return 1 - len(self.unseen_states) / (1 << int(self.varying.sum()))

    @property
    def independence_loss(self) -> float:
        """What the TPM loses by treating channels as independent given the present state: the
        total variation distance from the counted successors, averaged over transitions."""
        return float(np.average(independence_loss(self.counts), weights=self.counts.sum(axis=1)))

    @cached_property
    def canonical_states(self) -> NDArray[np.int64]:
        """(2**n,) the number that each state has in `canonical`."""
        away = (state_table(len(self.labels)) != self.rest)[:, self.varying]
        return np.asarray(away @ (1 << np.arange(away.shape[1])), np.int64)

    @cached_property
    def canonical(self) -> "Estimate":
        """The varying channels alone, each counted as on when it is away from rest.

        Negating a channel or adding a constant one leaves this as it is. Φ is always taken of it,
        so not even a random draw or the order among ties can tell such recordings apart.
        """
        states, kept = self.canonical_states, np.flatnonzero(self.varying)
        return replace(
            self,
            transitions=self.renumbered(self.transitions),
            occupancy=np.bincount(states, self.occupancy).astype(float),
            rest=np.zeros(len(kept), np.int64),
            settled=self.settled[kept],
            thresholds=self.thresholds[kept],
            labels=tuple(self.labels[channel] for channel in kept),
            samples=tuple(compress(self.samples, self.varying)),
        )

    def renumbered(self, transitions: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """Transitions of these channels, as `canonical` numbers them."""
        states = self.canonical_states
        codes = (states[:, None] << int(self.varying.sum()) | states).astype(np.uint16).ravel()
        return codes[transitions]

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "roles": self.roles,
            "thresholds": self.thresholds.tolist(),
            "constant": self.constant,
            "lag": self.lag,
            "rate": self.rate,
            "trials": self.trials,
            "transitions": len(self.transitions),
            "missing": self.missing,
            "coverage": self.coverage,
            "unseen": self.unseen,
            "unseen_states": self.unseen_states,
            "independence_loss": self.independence_loss,
            "counts": self.counts.tolist(),
            "tpm": self.tpm.tolist(),
        }

    def facts(self) -> list[tuple[str, str]]:
        """What a reader needs in order to judge the TPM, as pairs of a heading and a text."""
        states, unseen = 1 << int(self.varying.sum()), self.unseen_states
        levels = (
            f"{name} > {cutoff:.6g}"
            for name, cutoff in zip(self.labels, self.thresholds, strict=True)
        )
        trials = f"{self.trials:,} unbroken trial{'s' * (self.trials > 1)}"
        time = f" ({in_words(self.lag, self.rate)})" if self.rate else ""
        rules = {
            "uniform": "P(on) = 0.5 for every channel",
            "off": f"every channel comes to rest, in state {bit_string(self.rest)}",
        }
        left_out = "left out" + " (an opening transient or stray samples aside)" * bool(
            (self.settled & (np.ptp(_recorded_states(self.counts), axis=0) > 0)).any()
        )
        facts = {
            "other columns": roles_in_words(self.roles),
            "on when": ", ".join(levels),
            "constant": ", ".join([*self.constant, left_out]) if self.constant else "",
            "transitions": f"{len(self.transitions):,} at lag {self.lag}{time}, in {trials}",
            "incomplete samples": f"{self.missing:,}, left out" if self.missing else "",
            "coverage": f"{states - len(unseen)} of {states} state{'s' * (states > 1)}",
            "unseen": ", ".join(unseen[:8]) + ", ..." * (len(unseen) > 8),
            "rule if unseen": f"{self.unseen}: {rules[self.unseen]}",
            "independence loss": f"{self.independence_loss:.4f} in total variation",
        }
        return [(heading, text) for heading, text in facts.items() if text]

    def __repr__(self) -> str:
        return "\n".join(["TPM estimated from a recording", *aligned(self.facts())])


def shifted(recording: Estimate, seed: Seed) -> Estimate:
    """The same trials with their channels shifted against each other by random amounts.

    Each channel's sequence of transitions is rotated as a whole. So it keeps exactly its own
    rates of switching, no step is invented at the end of a trial or across a gap, and only the
    relation between the channels is lost.
    """
    n, transitions, varying = len(recording.labels), recording.transitions, recording.varying
    shifts = np.zeros(n, np.int64)
    shifts[varying] = np.random.default_rng(seed).integers(len(transitions), size=varying.sum())
    moved = np.zeros_like(transitions)
    for channel, shift in enumerate(shifts):
        moved |= np.roll(transitions & ((1 << n | 1) << channel), shift)
    return with_transitions(recording, moved)


def with_transitions(recording: Estimate, transitions: NDArray[np.uint16]) -> Estimate:
    occupancy = occupancy_of(count(transitions, len(recording.labels)))
    return replace(recording, transitions=transitions, occupancy=occupancy, samples=())


def count(transitions: NDArray[np.uint16], n: int) -> Counts:
    counts = np.zeros(4**n, np.int64)
    for start in range(0, len(transitions), _CHUNK):
        counts += np.bincount(transitions[start : start + _CHUNK], minlength=4**n)
    return counts.reshape(1 << n, 1 << n)


def tpm_from_counts(counts: Counts, after_unseen: Floats) -> Floats:
    """Rows without counts are `after_unseen`, but no rule makes a constant channel change."""
    recorded = _recorded_states(counts)
    guess = np.where(np.ptp(recorded, axis=0), after_unseen, recorded[0])
    on = counts @ state_table(len(after_unseen))
    totals = counts.sum(axis=1, keepdims=True)
    return np.asarray(np.where(totals > 0, on / np.maximum(totals, 1), guess))


def occupancy_of(counts: Counts) -> Floats:
    """The share of each state among the two ends of all transitions."""
    return np.asarray((counts.sum(axis=0) + counts.sum(axis=1)) / (2 * counts.sum()))


def _recorded_states(counts: Counts) -> NDArray[Any]:
    """The bits of each state at which a transition starts or ends."""
    return np.asarray(state_table(len(counts).bit_length() - 1)[occupancy_of(counts) > 0])
