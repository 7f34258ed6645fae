"""The predictability study's tables and figures."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animatry.engine import record
from animatry.experiment.store.results import Results
from animatry.report.findings import Plate, Table
from animatry.report.style import PALETTE, panels
from animatry.report.tabulations import stacked
from animatry.studies.predictability.claims import rank_correlation
from animatry.studies.predictability.evidence import CONDITION, Starts, task_of

_STEPS_SHOWN = 500


def exhibits(results: Results, table: pd.DataFrame, starts: Starts) -> list[Plate | Table]:
    if table["isp"].isna().all():
        return []
    correlations = [
        (measure, f"{x:g}, {y:g}", *rank_correlation(table[[measure, name]]))
        for measure in table.filter(["isp", "isp_rescaled"])
        for name, (x, y) in starts.items()
    ]
    return [
        Plate(
            "isp",
            "ISP, and balancing from harder starts",
            "Each dot is a successful controller. The verdict is on the middle panel.",
            partial(_spread, table, starts),
            lambda: table,
        ),
        Plate(
            "states",
            "The most and the least predictable controllers",
            "These are their hidden neurons, in the last steps of the trial on which they evolved.",
            lambda: _states(_extremes(results, table)),
            lambda: stacked(_extremes(results, table), "controller"),
        ),
        Table(
            "correlations",
            "ISP against the steps balanced",
            "These are Spearman's correlations of ranks. The first row decides the verdict. The "
            "others show whether it depends on the start, or on neurons that barely move.",
            pd.DataFrame(correlations, columns=["measure", "start", "correlation", "low", "high"]),
        ),
        Table(
            "successes",
            "The successful controllers",
            "The last two columns are the steps for which each balances from the two starts.",
            table,
        ),
    ]


def _spread(table: pd.DataFrame, starts: Starts) -> Figure:
    figure, (ranked, *tests) = panels(1, 1 + len(starts))
    isp = np.sort(table["isp"].dropna())
    ranked.plot(np.arange(len(isp)) + 1, isp, "o", color=PALETTE[0], markersize=3)
    ranked.set(xlabel="controllers, in order of ISP", ylabel="ISP (%)", ylim=(-3, 103))
    ranked.locator_params(axis="x", integer=True)
    for ax, (name, (x, y)) in zip(tests, starts.items(), strict=True):
        ax.plot(table["isp"], table[name], "o", color=PALETTE[0], markersize=3)
        ax.set(title=f"from {x:g} and {y:g} rad", xlabel="ISP (%)", ylabel="steps balanced")
        ax.set(xlim=(-3, 103), ylim=(0, None))
    return figure


def _extremes(results: Results, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The last steps of the hidden neurons of those with the highest and the lowest ISP."""
    precision, found = results.settings(CONDITION)["precision"], {}
    for end, row in ("most", table["isp"].idxmax()), ("least", table["isp"].idxmin()):
        one = results.champion(CONDITION, table["run"][row])
        activity = record(task_of(results), [one], workers=1, precision=precision).activity[0, 0]
        hidden = pd.DataFrame(activity[:, one.inputs + one.outputs :], columns=one.unit_names)
        name = f"{end} predictable: run {table['run'][row]}, ISP {table['isp'][row]:.1f}%"
        found[name] = hidden.tail(_STEPS_SHOWN).rename_axis("step").reset_index()
    return found


def _states(extremes: dict[str, pd.DataFrame]) -> Figure:
    figure, axes = panels(2, 1, (8.0, 2.0), sharex=True, sharey=True)
    for ax, (name, hidden) in zip(axes, extremes.items(), strict=True):
        ax.set_prop_cycle(color=PALETTE[::2])
        ax.plot(hidden.set_index("step"), linewidth=0.7)
        ax.set(title=name, ylabel="activity")
    axes[-1].set_xlabel("step")
    return figure
