"""Albantakis, Hintze, Koch, Adami and Tononi (2014): integration in block-catching animats."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import Field

from animatry.experiment.store.results import Results
from animatry.report.findings import Claim, Plate, Table
from animatry.studies.animats import claims, figures
from animatry.studies.animats.lines import LATE_SAMPLES, of, samples_of, summarise
from animatry.studies.animats.published import HANDICAPS, TASKS
from animatry.studies.study import Study


class AnimatsStudy(Study):
    title = "Integrated causal structures in evolved animats (Albantakis et al. 2014)"
    task = "blocks"
    conditions = TASKS
    optional_conditions = HANDICAPS
    measure = "structure"
    open_points = (
        ("Whose line of descent is sampled, and how often", "lineage_of keep_every"),
        ("Whether the counts are weighted by visits", "measures.structure.counts"),
        ("The longest stretch that is duplicated or deleted", "optimiser.segment"),
        ("How near a fitness is equal", "study.fitness_margin"),
        ("How rare a kind of solution may be", "study.rarest"),
        ("How small a difference in concepts is none", "study.concepts_margin"),
    )

    least_generations: int = Field(60_000, ge=1)
    """With fewer than the paper's, every verdict is inconclusive."""
    fitness_margin: float = Field(2.0, gt=0)
    """Task 4's fittest lines match Task 1 if their mean fitness is within so many points in 100."""
    rarest: float = Field(0.1, gt=0, lt=0.5)
    """Perfect lines come with and without Φ if each kind is more than this share of them."""
    concepts_margin: float = Field(0.69, gt=0)
    """Conditions have about as many concepts if they differ by less. This is the least difference
    that the paper finds between tasks."""

    def unmet(self, settings: Mapping[str, Any]) -> str:
        if settings["measures.structure.of"] != "lineage" or settings["lineage_of"] == "champion":
            return "the measure structure along the line of a member of the last generation"
        if not settings["keep_every"] or settings["optimiser.name"] != "byte-ga":
            return "the optimiser byte-ga, and evenly spaced samples as keep_every gives"
        if settings["optimiser.elites"]:
            return "an ancestor born in every generation, so no elites"
        longest = max(settings["generations"], self.least_generations)
        if longest <= LATE_SAMPLES * settings["keep_every"]:
            return f"more than {LATE_SAMPLES} samples of a line, so a smaller keep_every"
        return ""

    def missing(self, results: Results) -> str:
        # The brains that cost most are the integrated ones, so the others cannot stand for them.
        unknown = samples_of(results)["phi"].isna()
        if unknown.any():
            return (
                f"the structure of every sample, but {unknown.sum()} of {len(unknown)} were over "
                "the budget. Raise measures.structure.hours or measures.structure.gigabytes"
            )
        return ""

    def judge(self, results: Results) -> list[Claim]:
        return self._judge(summarise(samples_of(results)))

    def _judge(self, lines: pd.DataFrame) -> list[Claim]:
        found = [
            *claims.grow(lines),
            *claims.memory(lines),
            *claims.at_equal_fitness(lines, self.fitness_margin),
            claims.either_way(lines, self.rarest),
        ]
        for condition in HANDICAPS:
            if len(of(lines, condition)):
                found += claims.handicap(lines, condition, self.concepts_margin)
        return found

    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]:
        lines = summarise(samples := samples_of(results))
        fittest = claims.matched(lines, self.fitness_margin)
        return self._judge(lines), figures.exhibits(samples, lines, fittest)


STUDY = AnimatsStudy
