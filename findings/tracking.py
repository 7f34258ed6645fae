"""The analysis that findings/gaussian.toml states."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from animatry.information.integrated.quantities import QUANTITIES
from animatry.measures import GaussianIntegration, Phi
from animatry.report.style import panels
from animatry.signals.sources import as_recording

SHRINKAGE, OTHER_SHRINKAGES = 0.01, (0.001, 0.1)
EXACT = {
    "iit3": {},
    "iit4": {"measure": "iit4"},
    "counted_iit3": {"tpm": "counted"},
    "counted_iit4": {"measure": "iit4", "tpm": "counted"},
}
LEAST_RUNS, RESAMPLES = 10, 2000


def champions(results):
    """A row for each run, with every measure of its champion from the same episodes."""
    rows = []
    for condition, runs in results.champions.groupby("condition", sort=False)["run"]:
        task, best = results.task(condition), [results.champion(condition, run) for run in runs]
        episodes = tuple(range(task.cases or 8))
        recorded = Phi(episodes=episodes).trials(task, best, 0)
        for run, champion, trials in zip(runs, best, recorded, strict=True):
            row = {"condition": condition, "run": run}
            for name, settings in EXACT.items():
                row[name] = Phi(**settings).of_trials(champion, trials, 0)[0]
            groups = GaussianIntegration().groups(champion, trials)
            activity = as_recording(trials, axes="trial,sample,channel")
            for shrinkage in *OTHER_SHRINKAGES, SHRINKAGE:
                for name in QUANTITIES:
                    measure = GaussianIntegration(measure=name, shrinkage=shrinkage, surrogates=0)
                    found = measure.greatest(activity, groups)
                    row[column(name, shrinkage)] = found.value
            rows.append(row | {"units": found.units, "rows": found.result.rows})
    return pd.DataFrame(rows)


def column(measure, shrinkage):
    return measure if shrinkage == SHRINKAGE else f"{measure}_{shrinkage}"


def spearman(x, y):
    """Along the last axis. Where one side is all ties it orders nothing, and that counts as 0."""
    x, y = (rankdata(values.round(9), axis=-1) for values in (x, y))
    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    return (x * y).sum(axis=-1) / np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1)).clip(1e-12)


def tracking(table, x, y):
    """(condition, runs, correlation, low, high) for each condition, and then for their mean."""
    rng, rows, draws = np.random.default_rng(0), [], []
    for condition, runs in table.dropna(subset=[x, y]).groupby("condition", sort=False):
        if len(runs) >= LEAST_RUNS:
            values = runs[[x, y]].to_numpy().T
            draws.append(spearman(*values[:, rng.integers(len(runs), size=(RESAMPLES, len(runs)))]))
            rows.append((condition, len(runs), spearman(*values)))
    rows.append(("mean", sum(row[1] for row in rows), np.mean([row[2] for row in rows])))
    intervals = np.quantile([*draws, np.mean(draws, axis=0)], [0.025, 0.975], axis=1).T
    return [(*row, *interval) for row, interval in zip(rows, intervals, strict=True)]


def correlations(table):
    live, rows = table[table["units"] > 0], []
    pairs = [("switching", live, name, exact) for exact in EXACT for name in QUANTITIES]
    pairs += [("switching", live, name, "iit3") for name in ("iit4", "counted_iit3")]
    for exact in "iit3", "iit4":
        pairs += [("all", table, name, exact) for name in QUANTITIES]
        for shrinkage in OTHER_SHRINKAGES:
            pairs += [("switching", live, column(name, shrinkage), exact) for name in QUANTITIES]
    for which, runs, x, y in pairs:
        main = which == "switching" and x in QUANTITIES and y in ("iit3", "iit4")
        found = tracking(runs, x, y)
        rows += [(which, x, y, *row) for row in (found if main else found[-1:])]
    names = ["champions", "measure", "exact", "condition", "runs", "spearman", "low", "high"]
    return pd.DataFrame(rows, columns=names)


def figure(table):
    """Φ* against IIT 3.0's Φ, with a point for each champion in which something switches."""
    live = table[table["units"] > 0].groupby("condition", sort=False)
    sheet, axes = panels(2, 3, (2.8, 2.3))
    for ax, (condition, runs) in zip(axes, live, strict=False):
        ax.scatter(runs["iit3"], runs["phi_star"], s=12, color="#0072B2", alpha=0.7, linewidths=0)
        ax.set(title=condition.replace("-", ", "), xlabel="exact IIT 3.0 Φ", ylabel="Φ* (bits)")
    return sheet
