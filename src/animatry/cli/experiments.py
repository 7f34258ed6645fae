"""The commands that run experiments and report on them."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option, echo

from animatry import studies

Out = Annotated[Path, Option(metavar="DIR", help="Each experiment gets a folder in here.")]
Runs = Annotated[int | None, Option(metavar="N", help="Independent runs of each condition.")]
Seed = Annotated[int | None, Option(metavar="S", help="The seed of every random stream.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
]
Quick = Annotated[bool, Option("--quick", help="Only the start: few runs and generations.")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use; by default all.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Device = Annotated[Literal["cpu", "cuda"] | None, Option(help="Where networks are evaluated.")]
Share = Annotated[str, Option(metavar="I/N", help="Do only the I-th of N shares of the runs.")]
Readings = Annotated[bool, Option("--readings", help="Also run the other readings of open points.")]


def reproduce(
    study: Annotated[
        studies.Name | None, Argument(help="By default vehicles and reaching.")
    ] = None,
    out: Out = Path("results"),
    runs: Runs = None,
    seed: Seed = None,
    set_: Set = None,
    quick: Quick = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = None,
    share: Share = "1/1",
    readings: Readings = False,
) -> None:
    """Run a published study, and judge each of its claims."""
    from animatry.api.experiments import paper_experiments

    experiments = paper_experiments(
        study, out, _changes(set_, runs=runs, seed=seed, device=device), quick
    )
    _run_each(
        experiments,
        out,
        workers=workers,
        scheduler=scheduler,
        share=_share(share),
        readings=readings,
    )


def run(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml")],
    out: Out = Path("results"),
    runs: Runs = None,
    seed: Seed = None,
    set_: Set = None,
    quick: Quick = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = None,
    share: Share = "1/1",
    readings: Readings = False,
) -> None:
    """Run an experiment. Repeat it to continue, or to add runs, generations or measures."""
    from animatry.experiment import Experiment

    loaded = Experiment.load(experiment, _changes(set_, runs=runs, seed=seed, device=device), quick)
    _run_each(
        [loaded], out, workers=workers, scheduler=scheduler, share=_share(share), readings=readings
    )


def report(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Rebuild the figures, verdicts and pages of a results folder, or show how far it has got."""
    from animatry.api.reports import PARTIAL_PAGE, write_report

    for page in write_report(folder):
        if page.name == PARTIAL_PAGE:
            echo(f"Partial report, since not every run has ended: {page}")
        else:
            _announce(page.parent)


def _changes(texts: list[str] | None, **options: Any) -> dict[str, Any]:
    from animatry.experiment.config.document import assignments

    return assignments(texts or []) | {key: x for key, x in options.items() if x is not None}


def _share(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise BadParameter(f"write I/N, such as 3/10, not {text!r}", param_hint="--share")
    return int(match[1]), int(match[2])


def _run_each(experiments: list[Any], out: Path, **options: Any) -> None:
    from animatry.api.experiments import RunsFailed, run

    failures = []
    for experiment in experiments:
        try:
            run(experiment, out, **options)
        except RunsFailed as error:
            failures.append(str(error))
        folder = out / experiment.header.name
        if options["share"][1] == 1:
            if (folder / "claims.json").exists():
                _announce(folder)
        else:
            echo(f"This share is done. The share that ends last writes {folder / 'report.html'}")
    if failures:
        raise ValueError("\n".join(failures))


def _announce(folder: Path) -> None:
    claims = json.loads((folder / "claims.json").read_bytes())
    tally = Counter(claim["verdict"] for claim in claims)
    verdicts = ", ".join(
        f"{count} {verdict}" for verdict, count in sorted(tally.items(), reverse=True)
    )
    echo(f"Report: {folder / 'report.html'}" + (f" (claims: {verdicts})" if claims else ""))
