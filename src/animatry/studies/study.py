"""What a paper adds to an experiment's report."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.measures.statistics import Interval
from animatry.report.findings import Claim, Findings, Plate, Table
from animatry.settings import Settings


class Study(Settings, ABC):
    """A paper's claims and figures. The fields are the experiment's [study] table."""

    title: ClassVar[str]
    task: ClassVar[str]
    conditions: ClassVar[Sequence[str]]
    optional_conditions: ClassVar[Sequence[str]] = ()
    """Those that a user may add, for further claims."""
    measure: ClassVar[str] = ""
    """The one that the claims need of the stored individuals, if any."""
    open_points: ClassVar[Sequence[tuple[str, str]]]
    """What the paper leaves open, with the keys of the settings that decide each point."""
    terms: ClassVar[Mapping[str, str]] = {}
    """The paper's own names, each with what completes the sentence "NAME is ..."."""

    least_generations: int

    def findings(self, results: Results) -> Findings:
        if lack := self._lack(results):
            return Findings(remarks=[f"The paper's claims are not judged: they need {lack}."])
        claims, exhibits = self.examine(results)
        remarks = []
        if (generations := self._generations(results)) < self.least_generations:
            remarks.append(
                f"These runs have only {generations} of {self.least_generations} generations, so "
                "they settle no claim. Repeat the command at full size to carry them on."
            )
        own = {f"study.{key}": value for key, value in self.model_dump(mode="json").items()}
        settings = results.settings(self.conditions[0]) | own
        points = {
            point: {key: settings[key] for key in keys.split() if key in settings}
            for point, keys in self.open_points
        }
        claims = self._weighed(claims, results)
        return Findings(self.title, claims, exhibits, points, remarks, dict(self.terms))

    def claims(self, results: Results) -> list[Claim]:
        """The claims alone, as they are compared between readings."""
        return [] if self._lack(results) else self._weighed(self.judge(results), results)

    def judge(self, results: Results) -> list[Claim]:
        """The claims of `examine`, without whatever only the page needs."""
        return self.examine(results)[0]

    def across(self, readings: Mapping[str, Results]) -> list[Plate | Table]:
        """Exhibits of the study's own on its readings, of which the first is the default."""
        return []

    def _weighed(self, claims: list[Claim], results: Results) -> list[Claim]:
        """The claims, knowing how large an experiment is behind them."""
        runs = int(results.champions["condition"].value_counts()[list(self.conditions)].min())
        claims = [replace(claim, runs=claim.runs or runs) for claim in claims]
        if runs < 2:
            claims = [replace(c, interval=Interval(c.interval.estimate)) for c in claims]
        if self._generations(results) < self.least_generations:
            claims = [replace(claim, provisional=True) for claim in claims]
        return claims

    def _generations(self, results: Results) -> int:
        return int(min(results.settings(name)["generations"] for name in results.conditions))

    def _lack(self, results: Results) -> str:
        if set(results.conditions) - set(self.optional_conditions) != set(self.conditions):
            added = " or ".join(self.optional_conditions)
            return f"exactly the conditions {', '.join(self.conditions)}" + (
                added and f", to which {added} may be added"
            )
        if set(results.champions["condition"]) != set(results.conditions):
            return "a complete run of each condition"
        needs = {"task.name": self.task, f"measures.{self.measure}.name": self.measure or None}
        for settings in map(results.settings, results.conditions):
            if any(settings.get(key) != value for key, value in needs.items()):
                return f"the task {self.task}" + (
                    self.measure and f" and the measure {self.measure}"
                )
            if settings.get(f"measures.{self.measure}.of") == "champions":
                return f"{self.measure} of the stored individuals"
            if lack := self.unmet(settings):
                return lack
        return self.missing(results)

    def unmet(self, settings: Mapping[str, object]) -> str:
        """Whatever else the claims need of a condition's settings and do not find."""
        return ""

    def missing(self, results: Results) -> str:
        """Whatever the claims need of the runs and do not find, though the settings are fit."""
        return ""

    @abstractmethod
    def examine(self, results: Results) -> tuple[list[Claim], list[Plate | Table]]: ...


def cut_short(results: Results) -> str:
    """What a study lacks if it would count, as failures, runs that `stop_at` ended unsolved."""
    runs = results.champions[[*RUN, "solved"]].merge(results.runs, on=RUN)
    limits = [results.settings(name)["generations"] for name in runs["condition"]]
    if count := ((runs["solved"] < 1) & (runs["generations"] < limits)).sum():
        return (
            f"runs that go on until they succeed, but stop_at ended {count} of {len(runs)} "
            "before that. Set it to a fitness that only a solution reaches"
        )
    return ""
