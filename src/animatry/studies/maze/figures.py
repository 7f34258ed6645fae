"""The maze study's table and figures."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animatry.engine import record
from animatry.experiment.store.results import Results
from animatry.measures.statistics import mean
from animatry.report.findings import Plate, Table
from animatry.report.style import PALETTE, colours, panels
from animatry.report.tabulations import stacked
from animatry.studies.maze.evidence import MAZES, PAPERS_RUNS, PUBLISHED, SEARCHES
from animatry.tasks import Maze


def exhibits(results: Results, runs: pd.DataFrame) -> list[Plate | Table]:
    return [
        Table(
            "solved",
            "Runs solved, and evaluations to solve",
            "Evaluations and connections are means over the runs that were solved. Every genome "
            f"of every generation counts. The paper has {PAPERS_RUNS} runs of each.",
            beside_published(runs),
        ),
        Plate(
            "when-solved",
            "When runs were solved",
            "The share of runs that had reached the goal. A diamond marks the paper's mean "
            "evaluations and its share solved, where both are published.",
            partial(_solved, runs),
            lambda: runs,
        ),
        Plate(
            "endings",
            "Where the robots ended",
            "A sample of the robots of each condition's first run, which is denser in the early "
            "generations. The line is the path of that run's champion, from the ring to the star.",
            partial(_endings, results, runs),
            partial(_endings_table, results, runs),
        ),
    ]


def beside_published(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, paper in PUBLISHED.items():
        own = runs[runs["condition"] == name]
        solved = own[own["solved"]]
        average, low, high = mean(solved["evaluations"], within=(0, np.inf))
        rows.append(
            {
                "condition": name,
                "runs": len(own),
                "solved": len(solved),
                "published solved": paper.solved,
                "evaluations": average,
                "low": low,
                "high": high,
                "SD": solved["evaluations"].std(),
                "published evaluations": paper.evaluations,
                "published SD": paper.deviation,
                "connections": solved["connections"].mean(),
                "published connections": paper.connections,
            }
        )
    return pd.DataFrame(rows)


def _solved(runs: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2, (4.4, 3.0), sharex=True, sharey=True)
    for ax, maze in zip(axes, MAZES, strict=True):
        for search, ink in colours(SEARCHES).items():
            own, paper = (
                runs[runs["condition"] == f"{maze}-{search}"],
                PUBLISHED[f"{maze}-{search}"],
            )
            times = np.sort(own["evaluations"][own["solved"]])
            at = [runs["evaluations"].min() / 2, *times, runs["evaluations"].max()]
            shares = np.append(np.arange(len(times) + 1), len(times)) / len(own)
            ax.step(at, shares, where="post", color=ink, label=search)
            ax.plot(paper.evaluations, paper.solved / PAPERS_RUNS, "D", color=ink, markersize=4)
        ax.set(title=f"{maze} maze", xlabel="evaluations", xscale="log", ylim=(-0.03, 1.03))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter("")
    axes[0].set_ylabel("share of runs solved")
    axes[0].legend()
    return figure


def _endings(results: Results, runs: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, (3.4, 2.6), height_ratios=(1, 1.7))
    for ax, name in zip(axes, PUBLISHED, strict=True):
        first, task = runs[runs["condition"] == name].iloc[0], results.task(name)
        assert isinstance(task, Maze)
        start, goal, walls = task.plan
        ends, path = _places(results, name, first["run"]).values()
        ax.plot(ends["x"], ends["y"], ".", color=PALETTE[0], markersize=1.5, alpha=0.4)
        ax.plot(*np.reshape(walls, (-1, 2, 2)).T, color="black", linewidth=1.2)
        ax.plot(path["x"], path["y"], color=PALETTE[2], linewidth=1)
        ax.plot(*start, "o", color=PALETTE[2], markerfacecolor="white")
        ax.plot(*goal, "*", color=PALETTE[3], markersize=11)
        outcome = "solved" if first["solved"] else "unsolved"
        ax.set(title=f"{name}: {outcome} after {first['evaluations']:,}", aspect="equal")
        ax.invert_yaxis()
        ax.set_axis_off()
    return figure


def _endings_table(results: Results, runs: pd.DataFrame) -> pd.DataFrame:
    firsts = runs.groupby("condition")["run"].first()
    tables = {name: stacked(_places(results, name, firsts[name]), "part") for name in PUBLISHED}
    return stacked(tables, "condition")


def _places(results: Results, condition: str, run: int) -> dict[str, pd.DataFrame]:
    """Where a run's robots ended, and the path of its champion."""
    task, ends = results.task(condition), results.behaviours(condition, run)
    assert task and ends is not None
    champion, precision = results.champion(condition, run), results.settings(condition)["precision"]
    path = record(task, [champion], workers=1, precision=precision).state
    steps = pd.DataFrame({axis: path[axis][0, 0] for axis in "xy"}).rename_axis("step")
    return {"endings": ends[["generation", "x", "y"]], "path": steps.reset_index()}
