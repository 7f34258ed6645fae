"""The search of a network's groupings for the greatest effective information."""

from functools import cache, partial

import numpy as np

from animatry.budget import Cost
from animatry.phi._macro import information
from animatry.phi._macro.layouts import census, count_partitions, groupings
from animatry.phi._macro.ranking import BestGrain, Findings, Request, leaders
from animatry.phi._macro.threads import spans, spread
from animatry.phi.tpms import Floats
from animatry.progress import Monitor, ignore

_KEPT = 7  # Up to this many units, the list of groupings is small enough to keep.
_kept_groupings = cache(groupings)


@cache
def cost(n: int) -> Cost:
    counts = census(n, "groups")
    cells = sum(count_partitions(n, lambda size: (2**size - 1) * (size + 1) ** 2))
    logarithms = sum(count * 4.0**m for m, count in enumerate(counts))
    listing = sum(count_partitions(n, lambda _: 1)) * (2e-5 + 3e-10 * 4.0**n)
    seconds = 4e-10 * cells + 6e-9 * logarithms + listing + 3e-7 * sum(counts)
    return Cost(seconds, (20 * n + 40) * sum(counts) + 32 * 4.0**n)


def search(table: Floats, labels: tuple[str, ...], request: Request) -> BestGrain:
    n = len(labels)
    what = f"the search of the groupings of {n} units"
    request.budget.require(cost(n), what, "Try some groups with effective_information")

    from animatry.phi._macro.lumping import score_groupings

    layouts = (_kept_groupings if n <= _KEPT else groupings)(n)
    values, seconds = np.empty(len(layouts.on)), cost(n).seconds

    def perform(span: slice) -> None:
        score_groupings(table, layouts.group[span], layouts.on[span], values[span])
        monitor.advance(span.stop - span.start)

    with Monitor("Groupings", len(values), visible=request.progress) as monitor:
        spread(perform, spans(len(values), seconds / len(values)), seconds, request.workers)

    ranked = leaders(values, request.top)
    findings = Findings(
        partial(layouts.take(ranked).grain, nodes=tuple(range(n))),
        partial(_micro, table),
        partial(information.analyse, table, labels, classes=None, advance=ignore),
    )
    return BestGrain("ei", labels, len(values), values[ranked], findings)


def _micro(table: Floats) -> float:
    return information.analyse(table, (), None, None, ignore).ei
