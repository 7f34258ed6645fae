"""Fig. 8, loops against success, in the three ways that it can be read."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from animatry.experiment.store.tables import RUN
from animatry.measures.statistics import Interval, correlations, mean_correlation
from animatry.report.findings import Plate, Table
from animatry.report.style import colours, panels
from animatry.report.tabulations import stacked
from animatry.studies.reaching.papers_test import PapersTest
from animatry.studies.reaching.published import CONDITIONS, PUBLISHED

BESTS, LAST = "each generation's best", "the last population"
BESTS_GIVEN_GENERATION = "those, allowing for generation"
LAST_GIVEN_SIZE = "that, allowing for size"
_TREND = ("log_generation", "its_square", "its_cube")


def exhibits(test: PapersTest, success: str) -> list[Plate | Table]:
    bests, last = test.evidence.bests, test.evidence.last_populations
    r = loop_correlations(bests, last, success)
    rows = {BESTS: bests, BESTS_GIVEN_GENERATION: _less_trend(bests, success), LAST: last}
    columns = [*RUN, "generation", "loops", "loops_at_limit", success]
    return [
        Plate(
            "fig8-loops",
            "Fig. 8: loops against success",
            "The claims rest on the top row. The paper's caption speaks of a population, but its "
            "many points without loops, and none without success, suggest the best of each "
            "generation: that is our inference from the figure. Loops and success may only have "
            "grown side by side, so the middle row takes each run's trend from both. The tested "
            "run is in colour and the others are grey. Each r is the mean over runs, and is of "
            "the counts and not their logarithms. A count at the limit is a lower bound, and is "
            "drawn as ▸.",
            partial(_figure, test, success, rows, r),
            lambda: stacked({way: table[columns] for way, table in rows.items()}, "among"),
        ),
        _table(r, bests, last, success),
    ]


def loop_correlations(
    bests: pd.DataFrame, last: pd.DataFrame, success: str
) -> "dict[str, pd.Series[float]]":
    """Each run's r of loops and success, under each way of taking it."""
    return {
        BESTS: correlations(bests, "loops", success),
        BESTS_GIVEN_GENERATION: correlations(_with_trend(bests), "loops", success, _TREND),
        LAST: correlations(last, "loops", success),
        LAST_GIVEN_SIZE: correlations(last, "loops", success, ("hidden", "connections")),
    }


def _with_trend(bests: pd.DataFrame) -> pd.DataFrame:
    """Success rises fast and then levels off, so a straight line would leave most of its trend."""
    age = np.log1p(bests["generation"])
    return bests.assign(**{name: age**power for power, name in enumerate(_TREND, 1)})


def _less_trend(bests: pd.DataFrame, success: str) -> pd.DataFrame:
    """Loops, in each run's standard deviations, and success, less their trends."""
    parts = []
    for _, run in _with_trend(bests).groupby(RUN):
        trend = np.column_stack([np.ones(len(run)), run[list(_TREND)]])
        pair = run[["loops", success]].to_numpy(float)
        loops, won = (pair - trend @ np.linalg.lstsq(trend, pair, rcond=None)[0]).T
        parts.append(run.assign(loops=loops / max(loops.std(), 1e-6), **{success: won}))
    return pd.concat(parts)


def _figure(
    test: PapersTest, success: str, rows: dict[str, pd.DataFrame], r: "dict[str, pd.Series[float]]"
) -> Figure:
    figure, axes = panels(3, 4, (2.9, 2.6), sharex="row", sharey="row")
    colour = colours(test.results.conditions)
    for row, (way, table) in zip(axes.reshape(3, 4), rows.items(), strict=True):
        residual = way == BESTS_GIVEN_GENERATION
        for ax, name in zip(row, CONDITIONS, strict=True):
            _scatter(ax, test, table[table["condition"] == name], success, colour[name])
            paper = f"\nthe paper: r = {PUBLISHED['r'][name]}" * (way == BESTS)
            ax.set_title(f"{name}: r = {_rounded(mean_correlation(r[way][name]))}{paper}")
            ax.set_xlabel("loops minus their trend (s.d.)" if residual else "loops")
        if not residual:
            row[0].set_xscale("symlog", linthresh=1, linscale=0.4)
            row[0].xaxis.set_major_formatter(EngFormatter(sep=""))
            row[0].set_xlim(-0.4, max(10, 1.5 * table["loops"].max()))
        row[0].set_ylabel(f"{way}\n{success}{' minus its trend' * residual} (%)")
    return figure


def _scatter(ax: Axes, test: PapersTest, rows: pd.DataFrame, success: str, colour: str) -> None:
    for (tested, at_limit), part in rows.groupby([test.is_tested(rows), "loops_at_limit"]):
        ax.plot(
            part["loops"],
            part[success] * 100,
            ">" if at_limit else "o",
            color=colour if tested else "#CCCCCC",
            markersize=2.5,
            rasterized=not tested,  # tens of thousands of dots would swell the PDF
        )


def _rounded(r: Interval) -> str:
    return "undefined" if np.isnan(r.estimate) else str(Interval(*np.round(r, 2)))


def _table(
    r: "dict[str, pd.Series[float]]", bests: pd.DataFrame, last: pd.DataFrame, success: str
) -> Table:
    rows, shown = [], {"the paper": [str(x) for x in PUBLISHED["r"]]}
    for way, values in r.items():
        counted = bests if way in (BESTS, BESTS_GIVEN_GENERATION) else last
        at_limit = counted.groupby("condition")["loops_at_limit"].mean()
        for name in CONDITIONS:
            mean, runs = mean_correlation(values[name]), values[name].count()
            rows.append((way, name, *map(float, mean), runs, at_limit[name]))
            notes = f", in {runs} of {len(values[name])} runs" * int(0 < runs < len(values[name]))
            notes += f"; {at_limit[name]:.1%} at the limit" * int(at_limit[name] > 0)
            shown.setdefault(way, []).append(_rounded(mean) + notes)
    return Table(
        "loops_and_size",
        "Loops, or only time and size?",
        f"The mean over runs of r between loops and {success}. Generation is allowed for by "
        "regressing out a cubic in its logarithm, and size by regressing out the numbers of hidden "
        "neurons and connections. A run in which loops never vary has no r.",
        pd.DataFrame(rows, columns=["among", "condition", "r", "low", "high", "runs", "at_limit"]),
        pd.DataFrame(shown, CONDITIONS).T.rename_axis("among").reset_index(),
    )
