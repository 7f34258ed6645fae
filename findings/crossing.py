"""The analysis that findings/crossed.toml states."""

import numpy as np
import pandas as pd

from animatry.measures import statistics
from animatry.report.style import panels

TASKS, BRAINS, WAYS = ("vehicle", "blocks"), ("network", "blank", "random"), ("counted", "caused")
TITLES = {"network": "network", "blank": "Markov, blank", "random": "Markov, random"}


def changes(results):
    """A row for each run and way of taking Φ, with its first and last Φ and its direction."""
    rows = []
    for (condition, run), best in results.individuals.groupby(["condition", "run"]):
        for way in WAYS:
            means = best.groupby("generation")[f"{way}_iit3"].mean()
            rows.append((*condition.split("-"), run, way, means.iloc[0], means.iloc[-1]))
    table = pd.DataFrame(rows, columns=["task", "brain", "run", "way", "first", "last"])
    return table.assign(direction=np.sign((table["last"] - table["first"]).round(9)))


def cells(table):
    rows = []
    for key, cell in table.groupby(["task", "brain", "way"], sort=False):
        counts = [(cell["direction"] == sign).sum() for sign in (1, 0, -1)]
        change = statistics.mean(cell["last"] - cell["first"])
        rows.append((*key, *counts, cell["first"].mean(), cell["last"].mean(), *change))
    names = ["rises", "level", "falls", "first", "last", "change", "low", "high"]
    return pd.DataFrame(rows, columns=["task", "brain", "way", *names])


def effects(table):
    """Each is what the animats' choice adds to the mean direction."""

    def effect(weight):
        # A run's two ways are summed first, since the run is the unit.
        weighted = table.assign(value=table["direction"] * weight)
        runs = weighted[weight != 0].groupby(["task", "brain", "run"])["value"].sum()
        groups = [group.to_numpy() for _, group in runs.groupby(["task", "brain"])]
        return statistics.contrast(groups, np.ones(len(groups)))

    def side(column, plus, minus):
        return (table[column] == plus).astype(float) - (table[column] == minus)

    papers = table["brain"] != "random"
    weights = {
        "brain": side("brain", "blank", "network") / 4,
        "task": side("task", "blocks", "vehicle") * papers / 4,
        "way": side("way", "caused", "counted") * papers / 4,
        "blank start": side("brain", "blank", "random") / 4,
        "brain, from a random start": side("brain", "random", "network") / 4,
    }
    for other in "task", "way":
        weights[f"brain less {other}"] = weights["brain"] - weights[other]
    rows = [(name, *effect(weight)) for name, weight in weights.items()]
    return pd.DataFrame(rows, columns=["effect", "estimate", "low", "high"])


def figure(table):
    """A line for each run, from its first Φ to its last."""
    sheet, axes = panels(2, 2, (4.2, 2.5))
    for (way, task), ax in zip(((w, t) for w in WAYS for t in TASKS), axes, strict=True):
        for place, brain in enumerate(BRAINS):
            runs = table[(table.task == task) & (table.way == way) & (table.brain == brain)]
            ends, values = place + np.array([-0.3, 0.3]), runs[["first", "last"]]
            ax.plot(ends, values.T, color="#BBBBBB", linewidth=0.6)
            ax.plot(ends, values.mean(), "o-", color="#0072B2")
        ax.set_xticks(range(len(BRAINS)), [TITLES[brain] for brain in BRAINS])
        ax.set(title=task, ylabel=f"{'interventional' if way == 'caused' else way} Φ")
    return sheet
