"""Pae and Krichmar: integrated information in genetically evolved Braitenberg vehicles."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal

from pydantic import Field

from animatry.experiment.store.results import Results
from animatry.report.findings import Claim, Plate, Table
from animatry.studies.study import Study
from animatry.studies.vehicles import evolution_claims, figures, phi_claims
from animatry.studies.vehicles.evidence import Evidence
from animatry.studies.vehicles.sets import TYPES, Regressor


class VehiclesStudy(Study):
    title = "Integrated information in evolved Braitenberg vehicles (Pae and Krichmar)"
    task = "vehicle"
    conditions = TYPES
    measure = "phi"
    terms = MappingProxyType(
        {
            "2A": "the type of vehicle that fears the light, and flees from it",
            "2B": "the type that attacks the light, and speeds towards it",
            "3A": "the type that loves the light, and comes to rest by it",
            "3B": "the type that explores, and slows near the light but turns away",
            "set": "the paper's word for one independent run",
            "coverage": "the share of the neurons' states that were seen in the test run. Where it "
            "is low, Φ mostly reflects the rule for the other states",
            **dict.fromkeys(
                ("phi_off", "phi_off_iit3"),
                "Φ by a second rule, that the neurons rest after a state that was never seen",
            ),
            "MSE": "the mean squared distance from where the ideal vehicle is at the same step",
            "H": "Kruskal and Wallis's statistic, which grows as groups differ in their ranks",
            "F": "the statistic of an analysis of variance, which grows as groups differ",
            "t-SNE": "a way to draw many dimensions in two, which keeps near neighbours together",
        }
    )
    open_points = (
        ("The lighting", "task.lamp task.ambient task.sun"),
        ("The length of a movement", "task.step_time"),
        ("The start", "task.start_x task.start_y task.start_heading"),
        ("The scales of inputs and outputs", "task.input_scale task.output_scale"),
        ("Biases, and the order of updates", "controller.biases controller.late_outputs"),
        ("What the error is of: position at each step", "fitness"),
        ("“20 (5%)” of 100 successes", "optimiser.success"),
        (
            "How far σ falls, and whether weights are bounded",
            "optimiser.sigma_step optimiser.weight_limit",
        ),
        ("10% of 32 genes, rounded to 3", "optimiser.mutated"),
        ("Whether a child must beat its slot", "optimiser.forced_children"),
        (
            "Which trial is the test run: 0 is the left start",
            "measures.phi.episodes measures.phi.steps",
        ),
        ("Ties at the median", "measures.phi.margin"),
        ("Neurons that only settle: the paper takes all four", "measures.phi.settling"),
        (
            "The TPM: what counts are divided by, before each neuron's marginal is taken",
            "measures.phi.tpm measures.phi.divide_by",
        ),
        (
            "What the context node does after an unseen state",
            "measures.phi.unseen measures.phi_off.unseen",
        ),
        ("The state in which Φ is taken", "measures.phi.state"),
        ("Which Φ: that of the whole hidden layer", "measures.phi.measure"),
        ("What repeated measures pair: rank within a set, and also set means", "keep"),
        ("What Fig. 5's line is fitted to", "study.regress_on"),
        ("t-SNE, and the clusters of Φ", "study.perplexity study.linkage"),
        ("The type of Fig. 7's individuals", "study.sampled_type"),
        ("How small an effect is none", "study.level_margin study.type_margin"),
        ("Which Φ is high", "study.high_phi"),
    )

    least_generations: int = Field(1001, ge=1)
    """With fewer generations than this, every verdict is inconclusive. The default is the paper's
    number."""
    regress_on: Regressor = "generation"
    """What Φ's regression line is fitted to. It is either the number of the `generation`, or its
    `order` among the stored generations."""
    perplexity: float = Field(30.0, gt=0)
    """The perplexity of t-SNE, the method that draws the genomes in a plane for Fig. 6. It is about
    how many neighbours each point has, and is lowered if there are too few individuals."""
    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    """How the distance between two clusters is measured, when the values of Φ are merged into three
    clusters for Fig. 6."""
    sampled_type: Literal["2A", "2B", "3A", "3B"] = "2B"
    """The type of vehicle whose individuals Fig. 7 shows."""
    level_margin: float = Field(0.05, gt=0)
    """Fitness has levelled off if less than this share of the fall in the logarithm of the error is
    still to come."""
    type_margin: float = Field(0.05, gt=0)
    """The types are alike if they explain less than this share of the variance of the ranks in Φ.
    The least share that the paper calls a difference is 0.051."""
    high_phi: float = Field(1.2, gt=0)
    """A Φ of this or more counts as high. The paper's means are mostly below 1, and its example of
    a high Φ in a late generation is 1.446."""

    def unmet(self, settings: Mapping[str, Any]) -> str:
        fixed = settings["optimiser.name"] != "neat" and settings["controller.recurrent"]
        most = settings["measures.phi.most_units"] or 5  # What the default budget always allows.
        if not (fixed and 2 <= settings["controller.hidden"] <= most):
            return "a fixed, recurrent hidden layer that is small enough for Φ"
        if 0 not in settings["snapshots"] or min(settings["generations"], settings["keep"]) < 2:
            return "two or more individuals of generation 0 and of a later one"
        return ""

    def judge(self, results: Results) -> list[Claim]:
        return self._judge(Evidence(results))

    def _judge(self, evidence: Evidence) -> list[Claim]:
        individuals = evidence.individuals()
        claims = [
            *phi_claims.falls(individuals, self.regress_on),
            *phi_claims.generation_matters(individuals, self.regress_on),
            *phi_claims.types_differ(individuals, self.type_margin),
            phi_claims.mostly_below_one(individuals),
            phi_claims.high_in_few_runs(individuals, self.high_phi),
            *evolution_claims.behaviours(evidence.champions),
            evolution_claims.weights_converge(evidence.weights, evidence.early, evidence.late),
        ]
        if evidence.late > evolution_claims.LEVEL_FROM:
            errors = evidence.errors.loc[:, : evidence.late]
            claims.append(evolution_claims.levels_off(errors, self.level_margin))
        if "phi_off" in evidence.measures:
            claims += phi_claims.falls(evidence.individuals("phi_off"), self.regress_on, "phi_off")
        return claims

    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]:
        evidence = Evidence(results)
        exhibits = figures.exhibits(
            evidence, self.regress_on, self.perplexity, self.linkage, self.sampled_type
        )
        return self._judge(evidence), exhibits


STUDY = VehiclesStudy
