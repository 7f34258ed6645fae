"""The paper's own test: one run a condition, whose champion is tested many times."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from animatry.brains.network import Network
from animatry.engine import Episodes, Evaluator, Scores, draw
from animatry.experiment.condition import Purpose, stream
from animatry.experiment.store.tables import RUN
from animatry.formatting import brief, listed
from animatry.measures.statistics import correlations
from animatry.report.overview import first_runs
from animatry.studies.reaching.claims import EFFECT_OF_E, WITH_E, WITHOUT_E
from animatry.studies.reaching.evidence import Evidence, by_condition
from animatry.studies.reaching.published import ATTEMPTS, CONDITIONS, MANN_WHITNEY_P

_METRICS = {"total_hits": "hits", "1_hit": "1_hit", "5_hit": "5_hit"}


class PapersTest:
    def __init__(self, evidence: Evidence, tested_run: int, tests: int) -> None:
        self.evidence, self.results, self.tests = evidence, evidence.results, tests
        complete = set(self.results.champions[RUN].itertuples(index=False, name=None))
        self.tested = {
            name: tested_run if (name, tested_run) in complete else int(first)
            for name, first in first_runs(self.results).items()
        }
        """The run of each condition that stands for the paper's only one."""

    def is_tested(self, table: pd.DataFrame) -> "pd.Series[bool]":
        return table["run"] == table["condition"].map(self.tested)

    def champion(self, condition: str) -> Network:
        champion: Network = self.results.champion(condition, self.tested[condition])
        return champion

    def attempts(self, condition: str) -> Episodes:
        seed = stream(
            self.results.manifest.header.seed, condition, self.tested[condition], Purpose.STUDY
        )
        return draw(self.evidence.task(condition), self.tests * ATTEMPTS, seed)

    @cached_property
    def scores(self) -> dict[str, Scores]:
        """Each tested champion in every attempt."""
        task = self.evidence.task
        return {
            name: Evaluator(task(name)).evaluate(self.champion(name), self.attempts(name))
            for name in CONDITIONS
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """The paper's metrics: a row for each test of 100 attempts."""
        return pd.concat(
            pd.DataFrame(
                {"condition": name, "run": self.tested[name], "test": range(self.tests)}
                | {
                    metric: scores[score].reshape(-1, ATTEMPTS).sum(axis=1).astype(int)
                    for metric, score in _METRICS.items()
                }
            )
            for name, scores in self.scores.items()
        )

    def outcomes(self, success: str) -> dict[str, str]:
        """What the paper would have reported of these runs, by claim."""
        last, bests = self.evidence.last_generations, self.evidence.bests
        last = last[self.is_tested(last)].set_index("condition")
        medians = self.table.groupby("condition")[["1_hit", "5_hit"]].median()
        once, five = medians["1_hit"], medians["5_hit"]
        hits, shares = last["mean_hits"] * ATTEMPTS, five / once
        travel = pd.Series({name: self.scores[name]["travel"].mean() for name in CONDITIONS})
        r = correlations(bests[self.is_tested(bests)], "loops", success).droplevel("run")
        found = {
            "population-hits": _from(hits["ER"] - hits.drop("ER").max(), hits, CONDITIONS),
            "1_hit-no-effect": _weighed(once, EFFECT_OF_E),
            "5_hit-with-E": _weighed(five, EFFECT_OF_E),
            "share-with-E": _weighed(shares, EFFECT_OF_E),
            "hits-last-with-E": _weighed(shares, WITH_E),
            "hits-last-without-E": _weighed(shares, WITHOUT_E),
            "sweeps-without-E": _weighed(travel, EFFECT_OF_E),
            "loops-more-with-E": _weighed(r, EFFECT_OF_E),
            **{f"loops-{name}": brief(r[name]) for name in CONDITIONS},
        }
        tests = dict(zip(CONDITIONS, by_condition(self.table, "5_hit"), strict=True))
        for high, low in MANN_WHITNEY_P:
            p = mannwhitneyu(tests[high], tests[low]).pvalue
            difference = _from(five[high] - five[low], five, (high, low))
            found[f"5_hit-{high}-over-{low}"] = f"{difference}; Mann-Whitney p = {brief(p)}"
        return found


def _weighed(values: "pd.Series[float]", weights: tuple[float, ...]) -> str:
    used = {name: weight for name, weight in zip(CONDITIONS, weights, strict=True) if weight}
    return _from(np.dot(values[list(used)], list(used.values())), values, tuple(used))


def _from(statistic: float, values: "pd.Series[float]", conditions: tuple[str, ...]) -> str:
    return f"{brief(statistic)}, from {listed({name: values[name] for name in conditions})}"
