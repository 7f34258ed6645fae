"""The counted transitions of a recording, and the TPM that they give."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from animatry.phi.naming import bit_string
from animatry.phi.recordings.binarise import rows_of
from animatry.phi.substrate import Units
from animatry.phi.tpms import Floats, independence_loss, value_table, weights_by_value
from animatry.result import aligned
from animatry.signals.rates import in_words
from animatry.signals.recording import roles_in_words

Unseen = Literal["uniform", "off"]
Seed = int | np.random.SeedSequence | np.random.Generator
Counts = NDArray[np.int64]
Codes = NDArray[np.unsignedinteger]  # States or transitions, in as few bytes as hold them.

_CHUNK = 1 << 16  # `bincount` widens its input; this much of it stays in the cache.


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The transitions of a recording, and the TPM that they give.

    States are numbered Σ bitᵢ·2ⁱ over the n channels. If any has more than two levels, there are
    Π `sizes` states in place of 2**n, and the first channel still changes fastest.

    Attributes:
        transitions: Each counted transition in order of time, as present·2**n + next.
        per_trial: How many of them each trial has.
        occupancy: (2**n,) the share of the complete samples in each state.
        rest: (n,) each channel's usual level, or the first of those that it has equally often.
        flipped: (n,) whether each leans to its upper levels; with two, whether it rests on.
        settled: (n,) whether each is constant but for an opening transient or stray samples.
        thresholds: (n,) a channel is on when it is above its threshold. With more levels, each
            channel has a rising row, padded with infinity, and its level is how many it exceeds.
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

    transitions: Codes
    per_trial: Counts
    occupancy: Floats
    rest: NDArray[np.int64]
    flipped: NDArray[np.bool_]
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
    def sizes(self) -> Units:
        """How many levels each channel has."""
        return tuple(len(row) + 1 for row in rows_of(self.thresholds))

    @cached_property
    def states(self) -> NDArray[np.int64]:
        """(2**n, n) each channel's level in each state."""
        return value_table(self.sizes)

    @cached_property
    def counts(self) -> Counts:
        """(2**n, 2**n) how often each state (row) was followed by each state (column)."""
        return count(self.transitions, len(self.states))

    @cached_property
    def blocks(self) -> list[tuple[slice | NDArray[np.bool_], int]]:
        """Where the transitions lie whose trials have the usual length, with that length; and
        where the rest lie, with their number. A length is usual if it holds most transitions."""
        lengths, trials = np.unique(self.per_trial, return_counts=True)
        most, total = (lengths * trials).argmax(), len(self.transitions)
        length, held = int(lengths[most]), int(lengths[most] * trials[most])
        if trials[most] == 1 or 2 * held <= total:
            return [(slice(None), total)]
        if held == total:
            return [(slice(None), length)]
        usual = np.repeat(self.per_trial == length, self.per_trial)
        return [(usual, length), (~usual, total - held)]

    @cached_property
    def tpm(self) -> Floats:
        """(2**n, n) the share of each state's successors in which each channel is on. With more
        levels, (states, n, the most levels) the share in which it has each."""
        return self.tpm_from(self.counts)

    def tpm_from(self, counts: Counts) -> Floats:
        """Rows without counts follow the rule `unseen`, but no rule takes a channel to a level
        that it never had."""
        successors = weights_by_value(counts, self.sizes)
        recorded = weights_by_value(occupancy_of(counts)[None], self.sizes)[0] > 0
        guess = self._rule() * recorded
        successors[~counts.any(axis=1)] = np.where(
            guess.any(axis=1, keepdims=True), guess, recorded
        )
        return _working_form(successors)

    @property
    def after_unseen(self) -> Floats:
        """(n,) the chance that each channel is on after a state with no recorded successor.
        With more levels, (n, the most levels) the chance of each."""
        return _working_form(self._rule())

    def _rule(self) -> NDArray[np.bool_]:
        """The levels that each channel may take after an unseen state."""
        levels = np.arange(max(self.sizes, default=2))
        if self.unseen == "uniform":
            return np.greater.outer(self.sizes, levels)
        return np.equal.outer(self.rest, levels)

    @cached_property
    def varying(self) -> NDArray[np.bool_]:
        """(n,) whether each channel changes among the transitions, and is not settled."""
        return self._changing() & ~self.settled

    def _changing(self) -> NDArray[np.bool_]:
        return np.asarray(np.ptp(self.states[occupancy_of(self.counts) > 0], axis=0) > 0)

    @property
    def constant(self) -> tuple[str, ...]:
        """The channels that never change, or only settle. Φ and the coverage leave them out."""
        return tuple(self.labels[channel] for channel in np.flatnonzero(~self.varying))

    @property
    def unseen_states(self) -> tuple[str, ...]:
        """The states with no recorded successor, as bit strings with the first channel first.
        A constant channel has its usual value in them all."""
        states, fixed = self.states, ~self.varying
        possible = (states == self.rest)[:, fixed].all(axis=1)
        seen = np.isin(self.canonical_states, self.canonical_states[self.counts.any(axis=1)])
        return tuple(map(bit_string, states[possible & ~seen]))

    @property
    def coverage(self) -> float:
        """The share of the varying channels' states that have a recorded successor."""
        return 1 - len(self.unseen_states) / math.prod(self._kept_sizes)

    @property
    def independence_loss(self) -> float:
        """What the TPM loses by treating channels as independent given the present state: the
        total variation distance from the counted successors, averaged over transitions."""
        loss = independence_loss(self.counts, sizes=self.sizes)
        return float(np.average(loss, weights=self.counts.sum(axis=1)))

    @cached_property
    def canonical_states(self) -> NDArray[np.int64]:
        """(2**n,) the number that each state has in `canonical`."""
        steps = np.cumprod((1, *self._kept_sizes))[:-1]
        return np.asarray(self.upright(self.states)[:, self.varying] @ steps, np.int64)

    def upright(self, levels: NDArray[np.integer]) -> NDArray[np.int64]:
        """(..., n) levels, with those of the `flipped` channels counted from the top."""
        return np.where(self.flipped, np.array(self.sizes, np.int64) - 1 - levels, levels)

    @property
    def _kept_sizes(self) -> Units:
        return tuple(compress(self.sizes, self.varying))

    @cached_property
    def canonical(self) -> "Estimate":
        """The varying channels alone, `upright`: with two levels, on is away from rest.

        Negating a channel or adding a constant one leaves this as it is. Φ is always taken of it,
        so not even a random draw or the order among ties can tell such recordings apart.
        """
        states, kept = self.canonical_states, np.flatnonzero(self.varying)
        return replace(
            self,
            transitions=self.renumbered(self.transitions),
            occupancy=np.bincount(states, self.occupancy).astype(float),
            rest=self.upright(self.rest)[kept],
            flipped=np.zeros(len(kept), np.bool_),
            settled=self.settled[kept],
            thresholds=self.thresholds[kept],
            labels=tuple(self.labels[channel] for channel in kept),
            samples=tuple(compress(self.samples, self.varying)),
        )

    def renumbered(self, transitions: Codes) -> Codes:
        """Transitions of these channels, as `canonical` numbers them."""
        states = self.canonical_states.astype(transitions.dtype)
        codes = np.add.outer(states * math.prod(self._kept_sizes), states).ravel()
        return codes[transitions]

    def to_dict(self) -> dict[str, Any]:
        """The counts and the TPM, with how they were obtained, as plain data."""
        rows = [row.tolist() for row in rows_of(self.thresholds)]
        return {
            "labels": self.labels,
            "roles": self.roles,
            "sizes": self.sizes,
            "thresholds": self.thresholds.tolist() if self.thresholds.ndim == 1 else rows,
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
        states, unseen = math.prod(self._kept_sizes), self.unseen_states
        binary = max(self.sizes, default=2) == 2
        cutoffs = [", ".join(f"{x:.6g}" for x in row) for row in rows_of(self.thresholds)]
        levels = list(zip(self.labels, self.sizes, cutoffs, strict=True))
        trials = f"{self.trials:,} unbroken trial{'s' * (self.trials > 1)}"
        time = f" ({in_words(self.lag, self.rate)})" if self.rate else ""
        rules = {
            "uniform": "P(on) = 0.5 for every channel" if binary else "all levels are as likely",
            "off": f"every channel comes to rest, in state {bit_string(self.rest)}",
        }
        left_out = "left out" + " (an opening transient or stray samples aside)" * bool(
            (self.settled & self._changing()).any()
        )
        facts = {
            "other columns": roles_in_words(self.roles),
            "on when": ", ".join(f"{name} > {at}" for name, _, at in levels) * binary,
            "levels": "; ".join(f"{name}: {k}, cut at {at}" for name, k, at in levels)
            * (not binary),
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

    Trials of the usual length stay whole, and are each rotated within themselves. Otherwise a
    channel's offset would change where the others' do not, which can lower Φ.
    """
    n, transitions, varying = len(recording.labels), recording.transitions, recording.varying
    shifts = np.zeros(n, np.int64)
    shifts[varying] = np.random.default_rng(seed).integers(len(transitions), size=varying.sum())
    moved = np.zeros_like(transitions)
    for places, length in recording.blocks:
        for channel, shift in enumerate(shifts):
            trials = _share(recording, transitions[places], channel).reshape(-1, length)
            moved[places] += np.roll(trials, divmod(shift, length), (0, 1)).ravel()
    return with_transitions(recording, moved)


def _share(recording: Estimate, transitions: Codes, channel: int) -> Codes:
    """What one channel adds to the number of each transition."""
    sizes, states = recording.sizes, len(recording.states)
    if max(sizes) == 2:
        return np.asarray(transitions & (states + 1 << channel))
    own = recording.states[:, channel] * math.prod(sizes[:channel])
    shares = np.add.outer(own * states, own).astype(transitions.dtype)
    return shares.ravel()[transitions]


def with_transitions(recording: Estimate, transitions: Codes) -> Estimate:
    occupancy = occupancy_of(count(transitions, len(recording.states)))
    return replace(recording, transitions=transitions, occupancy=occupancy, samples=())


def count(transitions: Codes, states: int) -> Counts:
    counts, step = np.zeros(states**2, np.int64), max(_CHUNK, states**2)
    for start in range(0, len(transitions), step):
        counts += np.bincount(transitions[start : start + step], minlength=states**2)
    return counts.reshape(states, states)


def occupancy_of(counts: Counts) -> Floats:
    """The share of each state among the two ends of all transitions."""
    return np.asarray((counts.sum(axis=0) + counts.sum(axis=1)) / (2 * counts.sum()))


def _working_form(weights: NDArray[Any]) -> Floats:
    """From weights over each channel's levels, their shares; or with only two, that of on."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    return np.array(shares if shares.shape[-1] > 2 else shares[..., 1], order="C")
