"""The commands that run experiments and report on them."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option, echo

from animatry import studies
from animatry.cli.arguments import flattened, given

if TYPE_CHECKING:
    from animatry.experiment import Experiment

Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use; by default all.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
_Out = Annotated[Path, Option(metavar="DIR", help="Each experiment gets a folder in here.")]
_Runs = Annotated[int | None, Option(metavar="N", help="Independent runs of each condition.")]
_Seed = Annotated[int | None, Option(metavar="S", help="The seed of every random stream.")]
_Quick = Annotated[bool, Option("--quick", help="Only the start: few runs and generations.")]
_Device = Annotated[Literal["cpu", "cuda"] | None, Option(help="Where controllers are evaluated.")]
_Share = Annotated[str, Option(metavar="I/N", help="Do only the I-th of N shares of the runs.")]
_Readings = Annotated[bool, Option("--readings", help="Also run other readings of open points.")]


@dataclass(frozen=True)
class _Options:
    """What `reproduce` and `run` both take."""

    out: _Out = Path("results")
    runs: _Runs = None
    seed: _Seed = None
    set_: Set = None
    quick: _Quick = False
    workers: Workers = None
    scheduler: Scheduler = None
    device: _Device = None
    share: _Share = "1/1"
    readings: _Readings = False

    @property
    def changes(self) -> dict[str, Any]:
        return settings_in(self.set_) | given(runs=self.runs, seed=self.seed, device=self.device)


@flattened
def reproduce(
    *,
    study: Annotated[
        studies.Name | None, Argument(help="By default vehicles and reaching.")
    ] = None,
    options: _Options,
) -> None:
    """Run a published study, and judge each of its claims."""
    from animatry.api.experiments import paper_experiments

    _run_each(paper_experiments(study, options.out, options.changes, options.quick), options)


@flattened
def run(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml")], options: _Options
) -> None:
    """Run an experiment. Repeat it to continue, or to add runs, generations or measures."""
    from animatry.experiment import Experiment

    _run_each([Experiment.load(experiment, options.changes, options.quick)], options)


def report(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Rebuild the figures, verdicts and pages of a results folder, or show how far it has got."""
    from animatry.api.reports import PARTIAL_PAGE, write_report

    for page in write_report(folder):
        if page.name == PARTIAL_PAGE:
            echo(f"Partial report, since not every run has ended: {page}")
        else:
            _announce(page.parent)


def settings_in(texts: list[str] | None) -> dict[str, Any]:
    """What was given as `--set`."""
    from animatry.experiment.config.document import assignments

    return assignments(texts or [])


def _share(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise BadParameter(f"write I/N, such as 3/10, not {text!r}", param_hint="--share")
    return int(match[1]), int(match[2])


def _run_each(experiments: "list[Experiment]", options: _Options) -> None:
    from animatry.api.experiments import RunsFailed, run

    share, failures = _share(options.share), []
    for experiment in experiments:
        try:
            run(
                experiment,
                options.out,
                workers=options.workers,
                scheduler=options.scheduler,
                share=share,
                readings=options.readings,
            )
        except RunsFailed as error:
            failures.append(str(error))
        folder = options.out / experiment.header.name
        if share[1] > 1:
            echo(f"This share is done. The share that ends last writes {folder / 'report.html'}")
        elif (folder / "claims.json").exists():
            _announce(folder)
    if failures:
        raise ValueError("\n".join(failures))


def _announce(folder: Path) -> None:
    claims = json.loads((folder / "claims.json").read_bytes())
    tally = Counter(claim["verdict"] for claim in claims)
    verdicts = ", ".join(
        f"{count} {verdict}" for verdict, count in sorted(tally.items(), reverse=True)
    )
    echo(f"Report: {folder / 'report.html'}" + (f" (claims: {verdicts})" if claims else ""))
