"""Lehman and Stanley: in a deceptive maze, a search for novelty beats one for the goal."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from pydantic import Field

from animatry.experiment.store.results import Results
from animatry.report.findings import Claim, Plate, Table
from animatry.studies.maze import claims, figures
from animatry.studies.maze.evidence import PUBLISHED, outcomes
from animatry.studies.study import Study, cut_short


class MazeStudy(Study):
    title = "Novelty search in deceptive mazes (Lehman and Stanley)"
    task = "maze"
    conditions = tuple(PUBLISHED)
    terms = MappingProxyType(
        {
            "novelty": "the search that rewards a robot for ending where few others have ended",
            "objective": "the search that rewards a robot for ending near the goal",
            "evaluation": "one try of one genome in the maze",
            "SD": "the standard deviation between runs",
        }
    )
    open_points = (
        ("When a run has failed", "generations optimiser.population"),
        (
            "The search: ours is generational NEAT, and theirs was steady-state",
            "optimiser.survival optimiser.species optimiser.weight_sigma optimiser.restart",
        ),
        ("The network", "controller.hidden controller.activation controller.output_activation"),
        (
            "The distance between behaviours",
            "selection.distance selection.normalise selection.neighbours selection.itself",
        ),
        ("What enters the archive", "selection.entries selection.threshold"),
        ("What is nearly every run, and how small a lead is none", "study.nearly_all study.margin"),
    )

    least_generations: int = Field(1000, ge=1)
    """With fewer generations than this, every verdict is inconclusive. The default makes the
    paper's 500,000 evaluations."""
    nearly_all: float = Field(0.8, gt=0, lt=1)
    """"Nearly every run" means more than this share of the runs. The interval of the paper's 39 of
    40 has a lower end of 0.87."""
    margin: float = Field(0.25, gt=0, lt=1)
    """One search is no better than another if the share of runs that it solves is higher by less
    than this."""

    def unmet(self, settings: Mapping[str, Any]) -> str:
        if settings["optimiser.name"] != "neat":
            return "NEAT, whose networks grow, and whose generations are all of one size"
        return "" if list(settings["behaviour"]) == ["x", "y"] else 'the behaviour ["x", "y"]'

    def missing(self, results: Results) -> str:
        return cut_short(results)

    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]:
        runs = outcomes(results)
        return claims.judge(runs, self.nearly_all, self.margin), figures.exhibits(results, runs)


STUDY = MazeStudy
