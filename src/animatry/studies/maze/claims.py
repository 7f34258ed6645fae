"""The maze paper's claims, each judged on the table that `evidence.outcomes` gives."""

from math import hypot

import pandas as pd

from animatry.measures.statistics import Interval, contrast, proportion
from animatry.report.findings import Claim
from animatry.studies.maze.evidence import PAPERS_RUNS, PUBLISHED

_NAMES = {"novelty": "novelty", "objective": "the objective", "random": "random selection"}


def judge(runs: pd.DataFrame, nearly_all: float, margin: float) -> list[Claim]:
    by = {name: runs[runs["condition"] == name] for name in PUBLISHED}
    hard = by["hard-novelty"]["solved"]
    return [
        Claim(
            "hard-novelty-solves",
            "Novelty solves the hard maze in nearly every run",
            f"{PUBLISHED['hard-novelty'].solved} of {PAPERS_RUNS}",
            "the share of runs that solve it",
            _share(hard),
            f"{hard.sum()} of {len(hard)}",
            above=nearly_all,
            size=PUBLISHED["hard-novelty"].solved / PAPERS_RUNS,
            title="Hard: novelty solves",
        ),
        _solves_more(by, "hard", "novelty", "objective"),
        _solves_more(by, "hard", "novelty", "random"),
        _solves_more(by, "hard", "objective", "random", margin),
        _solves_more(by, "medium", "novelty", "random"),
        _needs_fewer(by, "evaluations", "a run's evaluations, with a failure at its limit"),
        _needs_fewer(by, "connections", "the connections of a run's solution"),
    ]


def _share(solved: pd.Series) -> Interval:
    return proportion(int(solved.sum()), len(solved))


def lead(first: pd.Series, second: pd.Series) -> Interval:
    """The difference of two shares, by Newcombe's rule on their exact intervals. Unlike Welch's
    interval, it keeps its width when every run succeeds or every run fails."""
    a, b = _share(first), _share(second)
    gap = a.estimate - b.estimate
    down = hypot(a.estimate - a.low, b.high - b.estimate)
    up = hypot(a.high - a.estimate, b.estimate - b.low)
    return Interval(gap, gap - down, gap + up)


def _solves_more(
    by: dict[str, pd.DataFrame], maze: str, first: str, second: str, margin: float | None = None
) -> Claim:
    """With a `margin`, the claim is that it does not."""
    a, b = (by[f"{maze}-{search}"]["solved"] for search in (first, second))
    theirs = [PUBLISHED[f"{maze}-{search}"].solved for search in (first, second)]
    more, beats = ("more often", "beats") if margin is None else ("no more often", "is-like")
    return Claim(
        f"{maze}-{first}-{beats}-{second}",
        f"{_NAMES[first].capitalize()} solves the {maze} maze {more} than {_NAMES[second]}",
        f"{theirs[0]} against {theirs[1]} of {PAPERS_RUNS}",
        f"the share of runs solved by {_NAMES[first]}, minus that by {_NAMES[second]}",
        lead(a, b),
        f"{a.sum()} of {len(a)} against {b.sum()} of {len(b)}",
        above=0 if margin is None else -float("inf"),
        below=float("inf") if margin is None else margin,
        size=(theirs[0] - theirs[1]) / PAPERS_RUNS,
        title=f"{maze.capitalize()}: {first} {beats.replace('-', ' ')} {second}",
    )


def _needs_fewer(by: dict[str, pd.DataFrame], column: str, statistic: str) -> Claim:
    names = "medium-novelty", "medium-objective"
    ours = [by[name][column].dropna() for name in names]
    novelty, objective = (getattr(PUBLISHED[name], column) for name in names)
    return Claim(
        f"medium-fewer-{column}",
        f"Novelty solves the medium maze with fewer {column} than the objective",
        f"{novelty:,} against {objective:,}",
        f"{statistic}, as the mean under novelty minus that under the objective",
        contrast(ours, [1, -1]),
        " against ".join(f"{x.mean():,.1f}" if len(x) else "none" for x in ours),
        below=0,
        size=novelty - objective,
        title=f"Medium: novelty needs fewer {column}",
    )
