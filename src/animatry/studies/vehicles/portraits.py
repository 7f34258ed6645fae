"""The vehicles paper's figures of single individuals: Figs 1, 3 and 7."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.brains.network import Network
from animatry.engine import record
from animatry.phi import Estimate
from animatry.report import draw_network
from animatry.report.style import colours, panels
from animatry.report.tabulations import link_table, stacked
from animatry.studies.vehicles.evidence import Evidence
from animatry.studies.vehicles.sets import TYPES, first_sets
from animatry.tasks import Vehicle
from animatry.tasks.vehicles import LAMP, WALL

_STEPS_SHOWN = 200  # of the activity in Fig. 3


def samples(evidence: Evidence, kind: str) -> dict[str, pd.Series]:
    """Fig. 7's three individuals, as rows of the evidence."""
    table = first_sets(evidence.individuals())
    table = table[table["condition"] == kind]
    early, late = (
        table.loc[table["generation"] == g, "phi"].fillna(0)
        for g in (evidence.early, evidence.late)
    )
    rows = {"early, high": early.idxmax(), "late, high": late.idxmax(), "late, low": late.idxmin()}
    return {name: table.loc[row] for name, row in rows.items()}


def draw_arena(ax: Axes, ideal_x: Any, ideal_y: Any) -> None:
    """The lamp, and the ideal paths, which are (starts, steps)."""
    ax.plot(ideal_x.T, ideal_y.T, color="#CCCCCC", linewidth=5)
    ax.plot(*LAMP[:2], "*", color="black", markersize=8, zorder=3)
    ax.set(xlim=(-WALL, WALL), ylim=(-WALL, WALL), aspect="equal", xlabel="x (m)", ylabel="y (m)")


def wiring(evidence: Evidence, individual: pd.Series) -> Figure:
    figure, (ax,) = panels(1, 1, (5.2, 3.5))
    draw_network(evidence.network(individual), ax, Vehicle.inputs, Vehicle.outputs)
    return figure


def counting(evidence: Evidence, individual: pd.Series) -> Figure:
    figure, (traces, states, tpm) = panels(1, 3, (3.8, 3.0))
    activity, estimate = _counted(evidence, individual)
    activity, neurons = activity[:_STEPS_SHOWN], range(activity.shape[1])
    for neuron, colour in colours(neurons).items():
        values = np.append(activity[:, neuron], estimate.thresholds[neuron])
        heights = neuron + 0.8 * (values - values.min()) / (np.ptp(values) or 1) - 0.4
        traces.plot(heights[:-1], color=colour, linewidth=0.5)
        traces.axhline(heights[-1], color="black", linewidth=0.6, linestyle="dashed")
    states.imshow(
        (activity > estimate.thresholds).T,
        cmap="Greys",
        vmin=0,
        vmax=1,
        aspect="auto",
        origin="lower",
        interpolation_stage="data",
        interpolation="nearest",
    )
    for ax, title in (traces, "activity, and its median"), (states, "on (black) or off"):
        ax.set(xlabel="step", ylabel="hidden neuron", yticks=neurons, title=title)
    _draw_transitions(tpm, estimate)
    return figure


def individuals(evidence: Evidence, chosen: dict[str, pd.Series]) -> Figure:
    figure, axes = panels(len(chosen), 3, (3.7, 2.9))
    for (name, row), (paths, weights, tpm) in zip(chosen.items(), axes.reshape(-1, 3), strict=True):
        network = evidence.network(row)
        _draw_test_run(paths, evidence, row["condition"], network)
        _draw_weights(weights, network)
        _draw_transitions(tpm, _counted(evidence, row)[1])
        paths.set_title(f"{name}: Φ = {row['phi']:.3f}")
        weights.set_title(f"set {row['run']}, generation {row['generation']}")
        tpm.set_title(_coverage(evidence, row))
    return figure


def wiring_table(evidence: Evidence, individual: pd.Series) -> pd.DataFrame:
    return link_table(evidence.network(individual), Vehicle.inputs, Vehicle.outputs)


def counting_table(evidence: Evidence, individual: pd.Series) -> pd.DataFrame:
    activity, estimate = _counted(evidence, individual)
    traces = pd.DataFrame(activity[:_STEPS_SHOWN]).rename_axis(index="step", columns="neuron")
    rows = traces.stack().rename("activity").reset_index()
    rows["median"] = estimate.thresholds[rows["neuron"].to_numpy(int)]
    return stacked({"activity": rows, "transitions": _transitions(estimate)}, "part")


def individuals_table(evidence: Evidence, chosen: dict[str, pd.Series]) -> pd.DataFrame:
    tables = {}
    for name, row in chosen.items():
        paths = _test_run(evidence, row["condition"], evidence.network(row))
        steps = pd.MultiIndex.from_product(map(range, paths["x"].shape), names=["episode", "step"])
        parts = {
            "path": pd.DataFrame({k: x.ravel() for k, x in paths.items()}, steps).reset_index(),
            "weights": wiring_table(evidence, row),
            "transitions": _transitions(_counted(evidence, row)[1]),
        }
        tables[name] = stacked(parts, "part")
    return stacked(tables, "individual")


def _transitions(estimate: Estimate) -> pd.DataFrame:
    counts = pd.DataFrame(estimate.counts).rename_axis(index="state", columns="next_state")
    return counts.stack().rename("count").reset_index()


def _coverage(evidence: Evidence, individual: pd.Series) -> str:
    measure, network = evidence.measures["phi"], evidence.network(individual)
    trials = next(measure.trials(evidence.task(individual["condition"]), [network], 0))
    thresholds = measure.counted(range(network.neurons), trials).thresholds
    left_out = measure.left_out(network, trials, thresholds)
    switching = sum(neuron not in left_out for neuron in _hidden(network))
    stored = f", coverage {individual['coverage']:.2f}" if "coverage" in individual else ""
    return f"{switching} of {network.hidden} neurons count{stored}"


def _hidden(network: Network) -> list[int]:
    return list(range(network.inputs + network.outputs, network.neurons))


def _counted(evidence: Evidence, individual: pd.Series) -> tuple[Any, Estimate]:
    """The hidden neurons' activity in the first test episode, and the transitions of them all."""
    measure, network = evidence.measures["phi"], evidence.network(individual)
    trials = next(measure.trials(evidence.task(individual["condition"]), [network], 0))
    return trials[0][:, _hidden(network)], measure.counted(_hidden(network), trials)


def _test_run(evidence: Evidence, kind: str, network: Network) -> dict[str, Any]:
    """The paths from which Φ is taken, and the ideal ones. Each is (episodes, steps)."""
    task, measure = evidence.task(kind), evidence.measures["phi"]
    test = task.replace(steps=measure.steps or task.steps)
    state = record(test, network, workers=1, precision="float64").state
    return {n: state[n][0, list(measure.episodes)] for n in ("x", "y", "ideal_x", "ideal_y")}


def _draw_test_run(ax: Axes, evidence: Evidence, kind: str, network: Network) -> None:
    x, y, ideal_x, ideal_y = _test_run(evidence, kind, network).values()
    trial = evidence.task(kind).steps
    draw_arena(ax, ideal_x[:, :trial], ideal_y[:, :trial])
    for steps, width in (x.shape[1], 0.7), (trial, 2):
        ax.plot(x[:, :steps].T, y[:, :steps].T, color=colours(TYPES)[kind], linewidth=width)


def _draw_weights(ax: Axes, network: Network) -> None:
    matrix = np.full((network.neurons,) * 2, np.nan)
    matrix[network.target, network.source] = network.weight
    names = ["in L", "in R", "out L", "out R", *(f"h{i}" for i in range(network.hidden))]
    sources, targets = np.unique(network.source), np.unique(network.target)
    reach = abs(network.weight).max()
    image = ax.imshow(matrix[np.ix_(targets, sources)], cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.set_xticks(range(len(sources)), [names[i] for i in sources])
    ax.set_yticks(range(len(targets)), [names[i] for i in targets])
    ax.set(xlabel="from", ylabel="to", facecolor="#DDDDDD")
    ax.figure.colorbar(image, ax=ax, label="weight", shrink=0.85)


def _draw_transitions(ax: Axes, estimate: Estimate) -> None:
    totals = estimate.counts.sum(axis=1, keepdims=True)
    shares = estimate.counts / np.where(totals, totals, np.nan)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ticks = range(0, len(totals), max(1, len(totals) // 4))
    ax.set(
        xlabel="next state", ylabel="present state", facecolor="#DDDDDD", xticks=ticks, yticks=ticks
    )
    ax.figure.colorbar(image, ax=ax, label="probability", shrink=0.85)
