"""Beyond the paper: whether the arms predict, which 5_hit alone cannot show."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animatry.engine import evaluate
from animatry.engine.scores import means
from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.measures import lead_course
from animatry.report import plot_champions, plot_generations
from animatry.report.findings import Plate, Table
from animatry.report.plots import band, curve_table, plot_band
from animatry.report.style import GREY, colours, panels
from animatry.report.tabulations import stacked
from animatry.report.units import PERCENT
from animatry.studies.reaching.evidence import Evidence
from animatry.tasks.reaching_scripts import SCRIPTS

_EVERY = 250
_SCORES = "5_hit", "on_target"
_GUIDES = {"extrapolate": "dashed", "chase": "dotted"}  # scripted arms, and their lines
_CONTROLS = {
    "5_hit": "5_hit",
    "prediction_on_target": "on target",
    "prediction_decoy": "on a decoy",
    "prediction_blind": "blind",
    "prediction_numb": "without touch",
    "prediction_double_speed": "double speed",
    "prediction_double_delay": "double delay",
    "memory_lesioned": "no memory",
    "memory_random": "random lesion",
}


def exhibits(evidence: Evidence) -> list[Plate | Table]:
    results, task = evidence.results, evidence.task("R")
    scripted = pd.DataFrame(means(evaluate(task, SCRIPTS.values(), episodes=1000, workers=1)))
    scripted = scripted[list(_SCORES)].set_axis(list(SCRIPTS))
    courses = cache(partial(_lead_courses, evidence))
    plate = Plate(
        "prediction",
        "Do they predict?",
        "5_hit alone does not prove prediction, since every hit of an arm that lies still lasts. "
        "So the champions are shown beside scripted arms: one that lies still, one that chases the "
        "sensed target, a blind sweep, a sweep that stops on touch, and one that extrapolates. The "
        "lead means little once the target is out of reach, as the scripted arms show.",
        lambda: _prediction(results, scripted, courses()),
        lambda: _prediction_table(results, scripted, courses()),
    )
    return [plate, *([_controls(results)] if "prediction_predictive" in results.champions else [])]


def _controls(results: Results) -> Table:
    runs = results.champions.groupby("condition", sort=False)
    shares = PERCENT * runs[[name for name in _CONTROLS if name in results.champions]].mean()
    counts = {
        "predictive runs": runs["prediction_predictive"].sum().astype(int),
        "runs": runs.size(),
    }
    caption = (
        "These are means over runs. 5_hit is in % of attempts, and the next columns are the % of "
        "steps on target. Decoys lie as far from the sensed position as the true target, in other "
        "directions. Blind arms see another attempt's target. A champion is predictive if, without "
        "touch, it is on target over twice as often as on any decoy or when blind, by at least 1% "
        "of the steps."
    )
    rows = shares.rename(columns=_CONTROLS).assign(**counts).reset_index()
    return Table("controls", "Controls", caption, rows)


def _lead_courses(evidence: Evidence) -> dict[str, pd.DataFrame]:
    """For each condition and two scripted arms, the lead by step, with a column for each run."""
    results, courses = evidence.results, {}
    for name in [*results.conditions, *_GUIDES]:
        task = evidence.task("R" if name in _GUIDES else name)
        runs = results.champions["run"][results.champions["condition"] == name]
        arms = [SCRIPTS[name]] if name in _GUIDES else [results.champion(name, r) for r in runs]
        leads = np.transpose([lead_course(task, arm, every=_EVERY)[0] for arm in arms])
        courses[name] = pd.DataFrame(leads, task.lead_in + _EVERY * (np.arange(len(leads)) + 0.5))
    return courses


def _prediction_table(
    results: Results, scripted: pd.DataFrame, courses: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    leads = {name: band(runs).rename_axis("step").reset_index() for name, runs in courses.items()}
    parts = {
        "champions": results.champions[[*RUN, *_SCORES]],
        "scripted arms": scripted.rename_axis("condition").reset_index(),
        "lead by generation": curve_table(results, ["best_lead"]).drop(columns="column"),
        "lead by step": stacked(leads, "condition"),
    }
    return stacked(parts, "part")


def _prediction(
    results: Results, scripted: pd.DataFrame, courses: dict[str, pd.DataFrame]
) -> Figure:
    figure, (five, on_target, generations, within) = panels(2, 2, (5.0, 3.1))
    for ax, score in zip((five, on_target), _SCORES, strict=True):
        plot_champions(results, score, ax, PERCENT)
        place: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "bottom"}
        for i, (name, level) in enumerate((scripted[score] * PERCENT).items()):
            ax.axhline(level, color=GREY, linewidth=0.6, linestyle="dotted")
            ax.text(0.02 + 0.19 * i, level, str(name), color=GREY, fontsize=7.5, **place)
    five.set_ylim(0, 106)
    on_target.set_yscale("symlog", linthresh=0.01)
    on_target.set_ylim(0.01, 150)
    on_target.yaxis.set_major_formatter("{x:g}")
    plot_generations(results, "best_lead", generations).set_ylabel("lead of each generation's best")

    for name, colour in colours(results.conditions).items():
        plot_band(within, courses[name], colour, name)
    for name, style in _GUIDES.items():
        within.plot(courses[name], color=GREY, linestyle=style, label=name)
    within.set(xlabel="step of the attempt", ylabel="lead of the champions")
    within.legend(ncols=3)
    return figure
