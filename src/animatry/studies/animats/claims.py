"""The animats paper's claims, from a row for each line as `lines.summarise` gives them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from animatry.measures.statistics import Interval, Undefined, contrast, mean, proportion
from animatry.report.findings import Claim
from animatry.studies.animats import published
from animatry.studies.animats.lines import WORDS, label, of
from animatry.studies.animats.published import MEANS, TASKS

_JUDGED = ("concepts", "phi")
_EASIEST, *_HARDER = TASKS


def grow(lines: pd.DataFrame) -> Iterator[Claim]:
    for name in _JUDGED:
        for task in TASKS:
            size, word = published.CORRELATIONS[name][task], WORDS[name]
            yield Claim(
                f"{name}-with-fitness-{task}",
                f"{label(task)}: fitter animats on a line have more {word}",
                f"R = {size:.2f}",
                f"a line's Spearman R of {word} with fitness",
                mean(of(lines, task)[f"r_{name}"].clip(-1, 1), within=(-1, 1)),
                above=0,
                size=size,
                title=f"{label(task)}: {word} with fitness",
            )


def memory(lines: pd.DataFrame) -> Iterator[Claim]:
    """The harder tasks are pooled: one at a time, the authors' own means of Φ would not pass."""
    for name in _JUDGED:
        groups = [of(lines, task)[name] for task in TASKS]
        size = MEANS[name][_HARDER].mean() - MEANS[name][_EASIEST]
        yield Claim(
            f"{name}-with-memory",
            f"Tasks that need more memory evolve more {WORDS[name]}",
            f"{size:.2f} more",
            f"a line's late {WORDS[name]}: the mean of Tasks 2 to 4, minus that of Task 1",
            contrast(groups, [-1, 1 / 3, 1 / 3, 1 / 3]),
            _mann_whitney(*groups),
            above=0,
            size=size,
            title=f"More {WORDS[name]} with memory",
        )


def matched(lines: pd.DataFrame, margin: float) -> pd.DataFrame:
    """As many of Task 4's fittest lines as bring their mean fitness nearest to Task 1's, or none
    if that is further than `margin`. The order of the runs settles ties."""
    ranked = of(lines, TASKS[-1]).sort_values("fitness", ascending=False, kind="stable")
    gaps = (ranked["fitness"].expanding().mean() - of(lines, _EASIEST)["fitness"].mean()).abs()
    nearest = np.flatnonzero(gaps <= min(gaps.min() + 1e-9, margin))
    return ranked[: nearest.max(initial=-1) + 1]


def at_equal_fitness(lines: pd.DataFrame, margin: float) -> Iterator[Claim]:
    fittest, easiest = matched(lines, margin), of(lines, _EASIEST)
    unmatched = Interval(Undefined("no lines of Task 4 match the fitness of Task 1"))
    for name in _JUDGED:
        size = published.FITTEST_OF_TASK_4[name] - MEANS[name][_EASIEST]
        yield Claim(
            f"{name}-at-equal-fitness",
            f"At equal fitness, Task 4 evolves more {WORDS[name]} than Task 1",
            f"{size:.2f} more",
            f"a line's late {WORDS[name]}: the mean of Task 4's fittest ({len(fittest)} lines), "
            "minus that of Task 1",
            contrast([easiest[name], fittest[name]], [-1, 1]) if len(fittest) else unmatched,
            _mann_whitney(easiest[name], fittest[name]) if len(fittest) else "",
            above=0,
            size=size,
            title=f"More {WORDS[name]} at equal fitness",
        )


def either_way(lines: pd.DataFrame, rarest: float) -> Claim:
    easiest = of(lines, _EASIEST)
    integrated = easiest["last_phi"][easiest["fitness"] == 100] > 0
    theirs, perfect = published.INTEGRATED_AMONG_PERFECT
    return Claim(
        "perfect-either-way",
        "Task 1 is solved perfectly both with and without Φ",
        f"{theirs} of {perfect} perfect lines have Φ > 0",
        f"the share of Task 1's perfect lines ({len(integrated)}) that end with Φ > 0",
        proportion(int(integrated.sum()), len(integrated)),
        above=rarest,
        below=1 - rarest,
        size=theirs / perfect,
        title="Perfect with and without Φ",
    )


def handicap(lines: pd.DataFrame, condition: str, margin: float) -> Iterator[Claim]:
    for name in _JUDGED:
        groups = [of(lines, each)[name] for each in (_EASIEST, condition)]
        size = MEANS[name][condition] - MEANS[name][_EASIEST]
        same = (condition, name) == ("one-motor", "concepts")
        outcome = f"{'about as many' if same else 'more'} {WORDS[name]}"
        yield Claim(
            f"{name}-with-{condition}",
            f"With {label(condition).lower()}, Task 1 evolves {outcome}",
            f"{size:.2f} more",
            f"a line's late {WORDS[name]}: the mean with the handicap, minus that without",
            contrast(groups, [-1, 1]),
            _mann_whitney(*groups),
            above=-margin if same else 0,
            below=margin if same else np.inf,
            size=size,
            title=f"{label(condition)}: {outcome}",
            runs=min(map(len, groups)),
        )


def _mann_whitney(easiest: pd.Series, *others: pd.Series) -> str:
    p = (stats.mannwhitneyu(easiest, other).pvalue for other in others)
    return "Mann-Whitney against Task 1: p = " + ", ".join(f"{each:.2g}" for each in p)
