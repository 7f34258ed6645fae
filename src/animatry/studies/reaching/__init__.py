"""Kang, Anand and Choe (2024): energy constraints and the evolution of predictive behaviour.

The journal version is in Adaptive Behavior (2025), doi 10.1177/10597123251364746. Numbers and
figures here are those of the 2024 preprint.
"""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Literal

from pydantic import Field

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.report.findings import Claim, Plate, Table
from animatry.studies.reaching import claims, controls, energy, figures, loops
from animatry.studies.reaching.evidence import Evidence
from animatry.studies.reaching.papers_test import PapersTest
from animatry.studies.reaching.published import CONDITIONS
from animatry.studies.study import Study


class ReachingStudy(Study):
    title = "Energy and the evolution of prediction (Kang, Anand and Choe 2024)"
    task = "reaching"
    conditions = CONDITIONS
    measure = "loops"
    terms = MappingProxyType(
        {
            "E": "the term of the fitness that rewards an arm for travelling little, and so stands "
            "for energy. The conditions ER and ERT have it",
            "R": "the condition whose fitness rewards five hits in a row, with no cost on energy",
            "RT": "the condition that adds to R a reward for holding the stick",
            "ER": "the condition that adds to R a cost on energy",
            "ERT": "the condition that adds to R both that cost and a reward for holding the stick",
            "attempt": "one episode, in which the arm reaches for one moving target",
            "r": "Pearson's correlation, which runs from −1 to 1",
        }
    )
    open_points = (
        ("Lengths of the links and the stick", "task.upper_arm task.forearm task.stick"),
        (
            "Joint limits, and the first pose",
            "task.facing task.shoulder_limit task.joint_limit task.start_spread",
        ),
        ("Where the stick lies", "task.handle_distance task.handle_bearing"),
        ("What counts as touching", "task.hit_radius task.pickup_radius task.hits_need_stick"),
        ("The target's speed", "task.target_speed task.speed_along"),
        ("The four start regions", "task.start_x task.start_y task.lower_x task.lower_y"),
        ("What angles are measured from", "task.angles task.angle_range task.joint_readings"),
        ("The scale of the inputs", "task.angle_scale task.distance_scale"),
        ("How outputs move the joints: (2·output − 1) times this", "task.joint_speed"),
        (
            "Whether the jump to the stick's tip, which is then the hand, is travel",
            "task.jump_is_travel",
        ),
        ("The scale of D", "task.distance_factor"),
        ("The scale of E", "task.energy_factor task.energy_strength"),
        ("The whole-number scale of fitness, and when a run ends early", "fitness stop_at"),
        ("Whether attempts are drawn afresh in each generation", "redraw"),
        (
            "Ties in fitness, and the size of genomes",
            "optimiser.ties optimiser.max_hidden optimiser.max_connections",
        ),
        ("The lead-in, which is not scored", "task.lead_in"),
        ("How the best individual is chosen", "validation_episodes"),
        ("Whose champion takes the paper's test", "study.tested_run study.tests"),
        ("What success is in Fig. 8", "study.success"),
        ("Where counting loops stops", "measures.loops.limit"),
        ("How near the hand must be for its lead to count", "task.near_radius"),
        ("How small an effect on 1_hit is “no clear” effect", "study.margin"),
    )

    least_generations: int = Field(150, ge=1)
    """With fewer generations than this, every verdict is inconclusive. The default is the paper's
    number."""
    tested_run: int = Field(0, ge=0)
    """The paper tests one champion of each condition. This is the run whose champion takes that
    test. If it is missing, the first complete run is used."""
    tests: int = Field(31, ge=2, le=10_000)
    """How many times that champion is tested, on 100 attempts each time."""
    success: Literal["5_hit", "1_hit", "on_target"] = "5_hit"
    """The score that loops are correlated with."""
    margin: float = Field(10.0, gt=0)
    """An effect on 1_hit counts as none if it is no larger than this many attempts in 100."""

    def judge(self, results: Results) -> list[Claim]:
        return self._judge(Evidence(results))

    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]:
        evidence = Evidence(results)
        test = PapersTest(evidence, self.tested_run, self.tests)
        outcomes = test.outcomes(self.success)
        return [replace(c, papers_test=outcomes[c.id]) for c in self._judge(evidence)], [
            *figures.performance(test),
            self._tests_table(test),
            *controls.exhibits(evidence),
            *figures.portraits(test),
            *loops.exhibits(test, self.success),
        ]

    def across(self, readings: Mapping[str, Results]) -> list[Plate | Table]:
        default, *others = readings.values()
        if self._lack(default):
            return []
        return energy.exhibits(default, [each for each in others if not self._lack(each)])

    def _tests_table(self, test: PapersTest) -> Table:
        each = test.table.drop(columns="test").groupby(RUN, sort=False)
        caption = (
            f"The champion of one run of each condition was tested {self.tests} times, on 100 "
            "attempts each time. These are the medians of its tests, and the file has every test."
        )
        medians = each.median().reset_index()
        return Table("papers_test", "The paper's own test", caption, test.table, medians)

    def _judge(self, evidence: Evidence) -> list[Claim]:
        tables = evidence.last_generations, evidence.results.champions, evidence.bests
        return claims.judge(*tables, self.success, self.margin)


STUDY = ReachingStudy
