"""Our lines of descent beside the authors', as tables and figures."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from animatry.measures.statistics import Interval, mean, proportion
from animatry.report.findings import Plate, Table
from animatry.report.style import GREY, colours, panels
from animatry.studies.animats import published
from animatry.studies.animats.lines import LATE_SAMPLES, WORDS, label, of
from animatry.studies.animats.published import ERRORS, HANDICAPS, MEANS, TASKS

_EASIEST = TASKS[0]
_SHORT = WORDS | {"complex_size": "complex: size", "complex_concepts": "complex: concepts"}


def exhibits(
    samples: pd.DataFrame, lines: pd.DataFrame, fittest: pd.DataFrame
) -> list[Plate | Table]:
    """`fittest` has the lines of Task 4 that match the fitness of Task 1."""
    conditions = [name for name in MEANS.index if len(of(lines, name))]
    colour = colours(list(MEANS.index))
    rows = _beside_the_authors(lines, conditions)
    found: list[Plate | Table] = [
        Table(
            "beside_the_authors",
            "Our lines beside the authors'",
            "Ours are means over lines with 95% intervals, and the authors' are means ± standard "
            f"errors over {published.LINES} lines of 60,000 generations. Fitness is that of a "
            f"line's last sample, and each measure is the mean of its last {LATE_SAMPLES}. R is "
            "Spearman's correlation with fitness along a line.",
            rows,
            _arranged(rows),
        ),
        Plate(
            "evolution",
            "Fitness, concepts and Φ along the lines of descent",
            "The mean over lines, with its standard error. Task 1 is repeated in grey, and a "
            "dashed line is the mean of those lines of Task 4 that match its fitness. Circles "
            "are the authors' means.",
            partial(_evolution, samples, TASKS, colour, fittest["run"]),
            partial(_samples, samples, TASKS),
        ),
        Plate(
            "correlations",
            "Correlations with fitness",
            "A dot is one line's Spearman R, a bar is their mean, and a circle is the authors'.",
            partial(_correlations, lines, colour),
            partial(lines.filter, regex="^(condition$|run$|r_)"),
        ),
        Plate(
            "against-fitness",
            "Concepts and Φ against fitness",
            "Every sample of every line. Large dots are the lines' last samples.",
            partial(_against_fitness, samples, colour),
            partial(_samples, samples, TASKS),
        ),
    ]
    if handicaps := [name for name in HANDICAPS if name in conditions]:
        draw = partial(_evolution, samples, handicaps, colour, ())
        numbers = partial(_samples, samples, [_EASIEST, *handicaps])
        caption = "As for the four tasks."
        found.append(Plate("handicaps", "Task 1 with a handicap", caption, draw, numbers))
    return found


def _samples(samples: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    return samples[samples["condition"].isin(conditions)]


def _beside_the_authors(lines: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    rows = []
    for condition in conditions:
        own = of(lines, condition)
        found: dict[str, tuple[Interval, float, float]] = {}
        for name, word in WORDS.items():
            ours = mean(own[name], within=(0, 100 if name == "fitness" else np.inf))
            found[word] = ours, MEANS[name][condition], ERRORS[name][condition]
        for word, name, holds in (
            ("share of lines that are perfect", "perfect", own["fitness"] == 100),
            ("share of lines with Φ > 0", "integrated", own["phi"] > 0),
        ):
            theirs = published.COUNTS[name][condition] / published.LINES
            found[word] = proportion(int(holds.sum()), len(own)), theirs, np.nan
        for name in published.CORRELATIONS.columns:
            theirs = published.CORRELATIONS[name].get(condition, np.nan)
            ours = mean(own[f"r_{name}"].clip(-1, 1), within=(-1, 1))
            found[f"R, {WORDS[name]}"] = ours, theirs, np.nan
        rows += [(condition, word, *ours, *theirs) for word, (ours, *theirs) in found.items()]
    columns = ["condition", "quantity", "ours", "low", "high", "authors", "authors_error"]
    return pd.DataFrame(rows, columns=columns)


def _arranged(rows: pd.DataFrame) -> pd.DataFrame:
    def theirs(value: float, error: float) -> str:
        return ("" if np.isnan(value) else f"{value:g}") + f" ± {error:g}" * (error > 0)

    ours = (str(Interval(*x)) for x in rows[["ours", "low", "high"]].to_numpy())
    return pd.DataFrame(
        {
            "condition": rows["condition"].map(label),
            "quantity": rows["quantity"],
            "ours": list(ours),
            "the authors'": list(map(theirs, rows["authors"], rows["authors_error"])),
        }
    )


def _curve(ax: Axes, samples: pd.DataFrame, name: str, colour: str) -> None:
    by_generation = samples.groupby("generation")[name]
    middle, error = by_generation.mean(), by_generation.sem()
    ax.fill_between(middle.index, middle - error, middle + error, color=colour, alpha=0.25, lw=0)
    ax.plot(middle, color=colour, lw=1.2)


def _circles(ax: Axes, x: object, y: object) -> None:
    ax.plot(np.asarray(x), np.asarray(y), "o", mfc="white", mec="black", ms=5, zorder=4)


def _evolution(
    samples: pd.DataFrame,
    conditions: Sequence[str],
    colour: Mapping[str, str],
    fittest: Sequence[int] | pd.Series,
) -> Figure:
    figure, axes = panels(len(WORDS), len(conditions), (2.5, 1.6), sharex=True, sharey="row")
    end, spacing = samples["generation"].max(), published.FITNESS_CURVES.columns
    for name, row in zip(WORDS, axes.reshape(len(WORDS), -1), strict=True):
        row[0].set_ylabel(_SHORT[name])
        for condition, ax in zip(conditions, row, strict=True):
            own = of(samples, condition)
            if condition != _EASIEST:
                _curve(ax, of(samples, _EASIEST), name, GREY)
            _curve(ax, own, name, colour[condition])
            if condition == TASKS[-1] and len(fittest):
                best = own[own["run"].isin(fittest)].groupby("generation")[name].mean()
                ax.plot(best, "--", color=colour[condition], lw=1)
            theirs = pd.Series({spacing[-1]: MEANS[name][condition]})
            if name == "fitness" and condition in TASKS:
                theirs = published.FITNESS_CURVES.loc[condition]
            theirs = theirs[theirs.index <= end]
            _circles(ax, theirs.index, theirs)
    for condition, top, bottom in zip(conditions, axes, axes[-len(conditions) :], strict=False):
        top.set_title(label(condition))
        bottom.set_xlabel("generation")
        bottom.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def _correlations(lines: pd.DataFrame, colour: Mapping[str, str]) -> Figure:
    figure, axes = panels(1, published.CORRELATIONS.shape[1], sharey=True)
    for name, ax in zip(published.CORRELATIONS.columns, axes, strict=True):
        ax.axhline(0, color=GREY, lw=0.8)
        for place, task in enumerate(TASKS):
            r = of(lines, task)[f"r_{name}"]
            spread = np.linspace(-0.25, 0.25, len(r) + 2)[1:-1]
            ax.plot(place + spread, r, ".", color=colour[task], alpha=0.7)
            ax.hlines(r.mean(), place - 0.3, place + 0.3, colour[task], lw=2)
        _circles(ax, range(len(TASKS)), published.CORRELATIONS[name])
        ax.set_xticks(range(len(TASKS)), map(label, TASKS))
        ax.set(title=WORDS[name], ylim=(-1.05, 1.05))
    axes[0].set_ylabel("R with fitness")
    return figure


def _against_fitness(samples: pd.DataFrame, colour: Mapping[str, str]) -> Figure:
    names = "concepts", "phi"
    figure, axes = panels(len(names), len(TASKS), (2.5, 2.1), sharex=True, sharey="row")
    for name, row in zip(names, axes.reshape(len(names), -1), strict=True):
        row[0].set_ylabel(WORDS[name])
        for task, ax in zip(TASKS, row, strict=True):
            own = of(samples, task)
            last = own.groupby("run").tail(1)
            ax.scatter(own["fitness"], own[name], 6, colour[task], alpha=0.3, lw=0, rasterized=True)
            ax.scatter(last["fitness"], last[name], 24, colour[task], edgecolors="black", lw=0.5)
    for task, top, bottom in zip(TASKS, axes, axes[len(TASKS) :], strict=False):
        top.set_title(label(task))
        bottom.set_xlabel(WORDS["fitness"])
    return figure
