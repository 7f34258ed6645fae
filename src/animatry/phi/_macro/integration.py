"""IIT 3.0's Φ of groups (Hoel et al. 2016) and black boxes (Marshall et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi import plots
from animatry.phi._iit3.result import Concept, Cut, IIT3Result
from animatry.phi._macro import costs
from animatry.phi._macro.grains import Grain, Parts, checked_grain
from animatry.phi._macro.layouts import layout
from animatry.phi._macro.threads import check_workers, spans, spread
from animatry.phi._macro.trials import DEPENDENT, UNREACHABLE_MICRO, Trials, new_trials
from animatry.phi.substrate import System, Units, system
from animatry.phi.tpms import Floats
from animatry.progress import Advance, Monitor
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TITLE = "IIT 3.0 Φ of macro units"
_ADVICE = "Use fewer macro units or steps, or fewer micro units with nodes= (--nodes)"
_FIRST = np.zeros(1, np.int64)


class DependentUnits(ValueError):
    """The macro units are not independent given their present state, as IIT requires."""


@dataclass(frozen=True, eq=False, repr=False)
class MacroResult(Result):
    """Φ of one system, at one grain and in one state.

    Attributes:
        system: The micro units.
        macro: The macro units as a network of their own, whose Φ is another quantity.
        phi: The distance between the intact structure and the nearest under a micro cut.
        cut: That cut, or None when Φ is 0 for a reason that needs none.
        tied: Whether tied purviews could make Φ depend on the order of the macro units.
        reason: Why Φ is 0, if it is.
    """

    measure: ClassVar[str] = "macro"
    system: System
    grain: Grain
    macro: System = field(repr=False)
    phi: float
    cut: Cut | None
    tied: bool
    reason: str | None

    @property
    def nodes(self) -> Units:
        return self.system.nodes

    @property
    def macro_tpm(self) -> Floats:
        """State-by-node, with the first macro unit changing fastest."""
        return self.macro.tpm

    @property
    def macro_state(self) -> Units:
        return self.macro.state

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The intact system's concepts, in the numbers of the macro units."""
        return IIT3Result(self.macro, self.phi, None, self.tied, self.reason).concepts

    def cut_phis(
        self,
        *,
        workers: int | None = None,
        progress: bool = True,
        hours: float = HOURS,
        gigabytes: float = GIGABYTES,
    ) -> dict[Cut, float]:
        """The distance for every micro cut, by the mask of its senders; none without concepts."""
        check_workers(workers)
        search = _CutSearch(self.system, self.grain, factorise=True)
        Budget(hours, gigabytes).require(search.cost(), "the value of every cut", _ADVICE)
        units = self.system.subsets()
        distances = np.zeros(len(units), np.int64)
        if not self.concepts:
            return {}
        with Monitor(TITLE, visible=progress) as monitor:
            search.run(workers, monitor.advance, distances)
        found = (distances / 1e6).tolist()
        return {Cut(units[mask], units[~mask]): found[mask] for mask in range(1, len(units) - 1)}

    def to_dict(self) -> dict[str, Any]:
        arrays = ("cause_repertoire", "effect_repertoire")
        return {
            "measure": self.measure,
            "quantity": TITLE,
            "phi": self.phi,
            "reason": self.reason,
            "tied": self.tied,
            "averaged_out": self.system.omitted(),
            **self.system.to_dict(),
            **self.grain.to_dict(),
            "macro_labels": self.macro.labels,
            "macro_state": self.macro_state,
            "macro_tpm": self.macro_tpm.tolist(),
            "cut": self.cut and self.cut._asdict(),
            "concepts": [
                vars(each) | {name: getattr(each, name).tolist() for name in arrays}
                for each in self.concepts
            ],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each concept."""
        return frame(self.measure, self.to_dict()["concepts"], Concept.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each concept's cause and effect φ."""
        return plots.mechanisms(self.macro, self.concepts, self._headline(), ax)

    def _headline(self) -> str:
        return f"{TITLE} = {number(self.phi)}"

    def __repr__(self) -> str:
        facts = [
            ("micro system", self.system.describe()),
            ("grain", self.grain.describe(self.system.labels)),
            ("macro system", self.macro.describe()),
        ]
        if self.reason:
            facts.append(("Φ is 0 because", self.reason))
        if omitted := self.system.omitted():
            links = (" -> ".join(self.system.labels[unit] for unit in link) for link in omitted)
            facts.append(("averaged out, as cm asks", ", ".join(links)))
        if self.cut:
            facts.append(("minimum micro cut", " -/-> ".join(map(self.system.name, self.cut))))
        if self.tied:
            facts.append(("ties", "the order of the macro units may change Φ"))
        facts.append(("concepts", str(len(self.concepts))))
        return "\n".join([self._headline(), *aligned(facts), *self.macro.tabulate(self.concepts)])


def macro(
    tpm: ArrayLike,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    groups: Parts | None = None,
    boxes: Parts | None = None,
    steps: int = 1,
    factorise: bool = False,
    *,
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> MacroResult:
    """The exact IIT 3.0 Φ of macro units. The cuts are those of the micro units.

    Args:
        groups: For each macro unit, a dict of its "units", by number or label, and "on", the
            numbers of them that are on when it is. With `boxes`, they group the boxes' outputs.
        boxes: For each black box, a dict of its "units" and the one that is its "output".
        steps: The number of micro steps that make one step of the boxes.
        factorise: Accept groups that are not independent given their present state, and keep
            each one's marginals.
        workers: The number of threads; by default one for each core. It changes no value.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.

    The other arguments are those of `iit3`.

    Raises:
        UnreachableState: If no state leads to the micro state, or to the macro state.
        DependentUnits: If the groups are not independent, unless `factorise`.
    """
    check_workers(workers)
    micro = system(tpm, state, cm, nodes, labels)
    grain = checked_grain(micro.nodes, micro.labels, groups, boxes, steps)
    with Monitor(TITLE, visible=progress) as monitor:
        return analyse(micro, grain, factorise, Budget(hours, gigabytes), workers, monitor.advance)


def cost(grain: Grain) -> Cost:
    """For a system in which every cut severs something."""
    n, m = len(grain.nodes), len(grain.members())
    each = costs.tpm_seconds(n, (len(box.units) for box in grain.boxes), grain.steps)
    return Cost(1e-4 + 2.0**n * (each + costs.structure_seconds(m)), costs.size(n, m))


def analyse(
    micro: System,
    grain: Grain,
    factorise: bool,
    budget: Budget,
    workers: int | None,
    advance: Advance,
) -> MacroResult:
    n, labels = len(micro.nodes), grain.labels(micro.labels)
    if not n:
        raise ValueError("a macro system needs at least one unit in nodes")
    what, whole = f"Φ of {n} units as {len(labels)} macro units", cost(grain)
    # One cut's worth of work shows whether the rest is needed.
    if not budget.allows(Cost(whole.seconds / 2**n, whole.size)):
        budget.require(whole, what, _ADVICE)
    search = _CutSearch(micro, grain, factorise)
    tpm, trial = search.outline()
    state = tuple(int(trial["state"]) >> unit & 1 for unit in range(len(labels)))
    seen = System(tpm, state, tuple(range(len(labels))), None, labels)
    if trial["least"] == DEPENDENT:
        raise DependentUnits(
            f"the groups {seen.name(seen.nodes)} are not independent given their present state, "
            "as IIT requires. To keep each one's marginals, use factorise=True (--factorise)"
        )
    if trial["least"] < 0:
        raise (micro if trial["least"] == UNREACHABLE_MICRO else seen).unreachable()

    if trial["least"]:
        budget.require(whole, what, _ADVICE)
        trials = search.run(workers, advance)
    else:
        trials = trial.reshape(1)
        advance(1)
    least, mask = min(trials[["least", "cut"]].tolist())
    senders = tuple(unit for bit, unit in enumerate(micro.nodes) if mask >> bit & 1)
    cut = Cut(senders, tuple(u for u in micro.nodes if u not in senders)) if mask else None
    reason = "the system has no concepts" if n > 1 else "a single unit cannot be cut"
    reason = "the cut makes no difference" if cut else reason
    tied = bool(trials["doubt"].min() <= least + 1)
    return MacroResult(micro, grain, seen, least / 1e6, cut, tied, None if least else reason)


class _CutSearch:
    """One grain's cuts, shared out among trials so that they can run at once."""

    def __init__(self, micro: System, grain: Grain, factorise: bool) -> None:
        from animatry.phi._macro.bench import Bench

        self._bench, self._grain = Bench(micro, layout(grain), factorise), grain
        self._n, self._m = len(grain.nodes), len(grain.members())
        self._whole = new_trials((1 << self._n) - 1, _FIRST, grain.steps)

    def cost(self) -> Cost:
        return cost(self._grain)

    def outline(self) -> tuple[Floats, np.void]:
        """The macro TPM, and a trial that holds whatever can be known without any concepts."""
        trial = self._whole.copy()
        return self._bench.advance(trial, _FIRST, self._m, 0, 1), trial[0]

    def run(
        self, workers: int | None, advance: Advance, distances: NDArray[np.int64] = _FIRST[:0]
    ) -> Trials:
        """Try the cuts until one makes no difference or, to fill `distances`, try them all."""
        cuts, each = (1 << self._n) - 2, self.cost().seconds / (1 << self._n)
        jobs = spans(cuts, each, each + costs.outline_seconds(self._n))
        trials, floor = self._whole.repeat(len(jobs)), int(not len(distances))
        trials["turn"], trials["stop"] = [job.start for job in jobs], [job.stop for job in jobs]

        def perform(job: int) -> None:
            if trials["least"][job] >= floor:
                self._bench.advance(trials, _FIRST + job, self._m, cuts, floor, distances)
            advance((jobs[job].stop - jobs[job].start) / cuts)

        if jobs:
            # The first job has the likeliest cuts, and sets a ceiling for the rest.
            perform(0)
            trials["least"], trials["cut"] = trials["least"][0], trials["cut"][0]
            spread(perform, range(1, len(jobs)), cuts * each, workers)
        return trials
