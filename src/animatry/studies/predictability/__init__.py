"""Kwon and Choe: among equally good controllers, those with predictable states cope better."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from pydantic import Field

from animatry.experiment.store.results import Results
from animatry.report.findings import Claim, Plate, Table
from animatry.studies.predictability import claims, figures
from animatry.studies.predictability.evidence import CONDITION, successes
from animatry.studies.study import Study, cut_short


class PredictabilityStudy(Study):
    title = "Internal state predictability in pole balancing (Kwon and Choe)"
    task = "pole-2d"
    conditions = (CONDITION,)
    terms = MappingProxyType(
        {
            "ISP": "internal state predictability: the percentage of a hidden neuron's next values "
            "that a small network learns to foretell from its last few",
            "isp_again": "ISP as it is measured by a second predictor, with other first weights",
            "isp_rescaled": "ISP when each neuron's activity is first stretched to a common range",
            "SD": "the standard deviation",
        }
    )
    open_points = (
        ("The harder start", "study.harder_start study.other_start"),
        ("How long a test lasts, and when its pole has fallen", "task.steps study.fallen_degrees"),
        ("When a prediction is right", "measures.isp.tolerance measures.isp.rescale"),
        ("Neurons that come to rest", "measures.isp.at_rest"),
        ("How long the predictor learns", "measures.isp.updates measures.isp.rate"),
        ("How wide a spread is wide", "study.wide"),
        ("The groups of high and low ISP, which decide no verdict", "study.group"),
    )

    least_generations: int = Field(50_000, ge=1)
    """If runs are allowed fewer generations than this, every verdict is inconclusive. The default
    is the authors' limit."""
    harder_start: tuple[float, float] = (0.04, 0.03)
    """How far the pole leans on each axis at the start of the test, in radians. The default is the
    start in the authors' program."""
    other_start: tuple[float, float] = (0.07, 0.04)
    """The start of a second test, which is shown but decides no verdict. It may be the one that the
    paper used."""
    fallen_degrees: float = Field(90.0, gt=0, le=90)
    """A test ends when the pole leans by this many degrees."""
    wide: float = Field(10.0, gt=0)
    """Internal state predictability (ISP) varies widely if its standard deviation is above this
    many percentage points."""
    group: int = Field(10, ge=1)
    """This many controllers with the highest ISP are compared with as many with the lowest. The
    comparison is shown beside the verdict, and does not decide it."""

    def unmet(self, settings: Mapping[str, Any]) -> str:
        found = settings.get("measures.isp.name") == "predictability"
        return "" if found else "the measure predictability, under the name isp"

    def missing(self, results: Results) -> str:
        return cut_short(results)

    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]:
        starts = {"harder": self.harder_start, "other": self.other_start}
        table = successes(results, starts, self.fallen_degrees)
        judged = [
            claims.varies_widely(table, self.wide, len(results.champions)),
            claims.balances_longer(table, self.group),
        ]
        return judged, figures.exhibits(results, table, starts)


STUDY = PredictabilityStudy
