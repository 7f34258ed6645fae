"""The accounts of many transitions in one call, on all cores."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Cost
from animatry.phi._actual import irreducibility as cuts
from animatry.phi._actual import plots
from animatry.phi._actual.account import FEWER, Account, from_tables, tables_of
from animatry.phi._actual.irreducibility import Irreducibility
from animatry.phi._actual.pace import Pace, PacedEffort
from animatry.phi._actual.transition import Background, Partitions, Transition, transition
from animatry.phi.batches import as_items, is_one_tpm
from animatry.phi.naming import bit_string, by_name, check_states, given_names
from animatry.phi.substrate import checked_state, omissions
from animatry.phi.tpms import Floats, possible
from animatry.result import Result, aligned, frame
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SHOWN = 20
_SAMPLES = 16  # transitions of each size, on which the cost is judged
_OVERHEAD = 3e-5  # seconds for each transition


@dataclass(frozen=True, eq=False, repr=False)
class Accounts(Result):
    """A sequence of accounts, with None for each transition that is impossible.

    `irreducibilities` has their 𝒜 if that was asked for. The arrays have NaN in place of None.
    """

    measure: ClassVar[str] = "actual_batch"
    transitions: tuple[Transition, ...]
    accounts: tuple[Account | None, ...]
    irreducibilities: tuple[Irreducibility | None, ...] | None

    def __len__(self) -> int:
        return len(self.accounts)

    def __getitem__(self, position: int) -> Account | None:
        return self.accounts[position]

    def __iter__(self) -> Iterator[Account | None]:
        return iter(self.accounts)

    @property
    def cause_alpha(self) -> Floats:
        """Each account's Σα over its cause links."""
        return _column(self.accounts, "cause_alpha")

    @property
    def effect_alpha(self) -> Floats:
        """The same over its effect links."""
        return _column(self.accounts, "effect_alpha")

    @property
    def big_alpha(self) -> Floats:
        """Each account's 𝒜."""
        if self.irreducibilities is None:
            raise ValueError("𝒜 was not computed: ask for it with irreducibility=True")
        return _column(self.irreducibilities, "both")

    def _columns(self) -> dict[str, list[Any]]:
        values = {"cause_alpha": self.cause_alpha, "effect_alpha": self.effect_alpha}
        if (found := self.irreducibilities) is not None:
            values["big_alpha"] = self.big_alpha
            values |= {f"big_alpha_{side}": _column(found, side) for side in ("cause", "effect")}
        return {
            "before": [bit_string(each.earlier.state) for each in self.transitions],
            "after": [bit_string(each.after) for each in self.transitions],
            **{name: column.tolist() for name, column in values.items()},
        }

    def to_dict(self) -> dict[str, Any]:
        accounts = [each and each.to_dict() for each in self.accounts]
        return {"measure": self.measure, **self._columns(), "accounts": accounts}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each transition."""
        columns = self._columns()
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return frame(self.measure, rows, list(columns))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw Σα, and any 𝒜, of each transition in turn."""
        series = {"Σα of causes": self.cause_alpha, "Σα of effects": self.effect_alpha}
        if self.irreducibilities is not None:
            series[plots.BIG_ALPHA] = self.big_alpha
        return plots.course(series, ax)

    def __repr__(self) -> str:
        columns, impossible = self._columns(), self.accounts.count(None)
        headline = f"Causal accounts of {len(self):,} transitions"
        headline += f", of which {impossible:,} cannot happen" * bool(impossible)
        rows = list(zip(*columns.values(), strict=True))
        more = [f"  and {len(rows) - _SHOWN:,} more"] * (len(rows) > _SHOWN)
        first = self.transitions[:1]
        facts = [row for each in first for row in omissions(each.omitted(), each.labels)]
        table = aligned([tuple(columns), *rows[:_SHOWN]])
        return "\n".join([headline, *(aligned(facts) if facts else ()), *table, *more])


def _column(results: Sequence[object], name: str) -> Floats:
    return np.array([math.nan if each is None else getattr(each, name) for each in results])


def accounts(
    tpms: ArrayLike | Iterable[ArrayLike],
    befores: ArrayLike | Iterable[ArrayLike],
    afters: ArrayLike | Iterable[ArrayLike],
    cm: ArrayLike | None = None,
    sources: Nodes | None = None,
    targets: Nodes | None = None,
    *,
    irreducibility: bool = False,
    labels: Sequence[str] | None = None,
    background: Background = "fixed",
    partitions: Partitions = "all",
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    progress: bool = True,
) -> Accounts:
    """The causal account of each of many transitions. For a run, give `run[:-1]` and `run[1:]`.

    Args:
        tpms: A TPM for each transition, of any sizes, or a single TPM for them all.
        befores: The earlier state of each transition.
        afters: The later state of each.
        irreducibility: Find each account's 𝒜 too.

    The other arguments are those of `actual`, and the budget is for the whole batch.
    """
    effort = PacedEffort.of(hours, gigabytes, workers, progress)
    check_states(tpms)
    labels = given_names(tpms, labels)
    tables, earlier, later = (
        as_items(tpms, "tpms"),
        as_items(by_name(befores, labels), "befores"),
        as_items(by_name(afters, labels), "afters"),
    )
    shared = is_one_tpm(tables, earlier)
    if len(earlier) != len(later) or not (shared or len(tables) == len(earlier)):
        count = "is one TPM" if shared else f"are {len(tables)} TPMs"
        raise ValueError(
            f"there {count}, {len(earlier)} earlier states and {len(later)} later ones"
        )
    sources, targets = (list(e) if isinstance(e, Iterator) else e for e in (sources, targets))
    options = cm, sources, targets, labels, background, partitions

    given: list[Transition] = []
    met: dict[object, Transition] = {}  # A run repeats few transitions.
    for position, (before, after) in enumerate(zip(earlier, later, strict=True)):
        try:
            if shared and given:
                first = given[0]
                key = (
                    checked_state(before, len(first.after)),
                    checked_state(after, len(first.after)),
                )
                if key not in met:
                    met[key] = replace(
                        first, earlier=replace(first.earlier, state=key[0]), after=key[1]
                    )
                given.append(met[key])
            else:
                given.append(
                    transition(tables if shared else tables[position], before, after, *options)
                )
        except ValueError as error:
            raise ValueError(f"item {position} of the batch: {error}") from None

    def work(chosen: Transition, pace: Pace) -> tuple[Account, Irreducibility | None]:
        own = tables_of(chosen)
        pace.advance(_OVERHEAD)
        cut = cuts.irreducibility(chosen, own, pace) if irreducibility else None
        return from_tables(chosen, own, effort, pace), cut

    distinct = [each for each in dict.fromkeys(given) if possible(each.realised()[None])]
    cost = _cost(distinct, irreducibility)
    with effort.paced(cost, f"these {len(given):,} accounts", FEWER, copies=True) as pace:
        done = dict(zip(distinct, pace.over_items(work, distinct, cost.seconds), strict=True))
    found = [done.get(each, (None, None)) for each in given]
    irreducibilities = tuple(cut for _, cut in found) if irreducibility else None
    return Accounts(tuple(given), tuple(each for each, _ in found), irreducibilities)


def _cost(transitions: list[Transition], irreducibility: bool) -> Cost:
    by_size: dict[tuple[int, int], list[Transition]] = {}
    for each in transitions:
        by_size.setdefault((len(each.sources), len(each.targets)), []).append(each)
    total = Cost()
    for alike in by_size.values():
        sample = alike[:: -(-len(alike) // _SAMPLES)]
        for tables in map(tables_of, sample):
            one = tables.cost("cause", "effect") + (cuts.cost(tables) if irreducibility else Cost())
            total += Cost((one.seconds + _OVERHEAD) * len(alike) / len(sample), one.size)
    return total
