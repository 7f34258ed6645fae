"""`animatry survey`: Φ over the subjects and conditions of a dataset."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from animatry.cli import recordings
from animatry.cli.arguments import flattened, given, items
from animatry.cli.experiments import Scheduler, Workers
from animatry.cli.recordings import threshold_of


@flattened
def survey(
    *,
    file: Annotated[
        Path, Argument(help="A sheet that lists files by subject and condition, or a long table.")
    ],
    by: Annotated[
        str | None, Option(help="The columns of subjects and conditions, such as rat,drug.")
    ] = None,
    sets: Annotated[
        list[str] | None,
        Option("--set", help="Channels, such as Fz,Cz or front=Fz,Cz; repeatable. By default all."),
    ] = None,
    lags: Annotated[str | None, Option(help="Such as 1,2,4 or 10ms,20ms; by default 1.")] = None,
    threshold: Annotated[
        list[str] | None,
        Option(help="median (the default), mean, a number, or one for each channel; repeatable."),
    ] = None,
    window: Annotated[
        str | None, Option(help="Such as 2000 or 5s,10s; by default the shortest recording.")
    ] = None,
    max_windows: Annotated[
        int | None, Option(help="The most for a subject in a condition; by default all.")
    ] = None,
    measure: Annotated[
        str | None, Option(help="iit3 (the default), iit4, or a Gaussian one such as phi_star.")
    ] = None,
    surrogate: recordings.Surrogate = None,
    surrogates: Annotated[int | None, Option(help="For each baseline; by default 19.")] = None,
    seed: Annotated[int | None, Option(help="For the surrogates; by default 0.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default results/survey-NAME, after the file.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite a finished survey in that folder.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    hours: Annotated[float | None, Option(help="The most CPU time; by default 1.")] = None,
    gigabytes: Annotated[float | None, Option(help="The most memory; by default 4.")] = None,
    shrinkage: Annotated[float | None, Option(help="For a Gaussian measure; below 1.")] = None,
    levels: Annotated[int | None, Option(help="Of each channel, for iit4; by default 2.")] = None,
    margin: recordings.Margin = None,
    unseen: recordings.Unseen = None,
    layout: recordings.Layout,
) -> None:
    """Φ of a dataset's recordings in windows of equal length, with tests between its conditions."""
    from animatry import phi
    from animatry.report.surveys import survey_folder, write_survey

    options = given(by=items(by), sets=_sets(sets), lags=items(lags), window=items(window))
    options |= given(thresholds=list(map(_threshold, threshold)) if threshold else None)
    options |= given(max_windows=max_windows, measure=measure, seed=seed, shrinkage=shrinkage)
    options |= given(surrogate=surrogate, surrogates=surrogates, margin=margin, unseen=unseen)
    options |= layout.keywords | given(levels=levels, hours=hours, gigabytes=gigabytes)
    file.open("rb").close()  # A mistyped name should leave no folder behind.
    folder = survey_folder(out or Path("results", f"survey-{file.stem}"), replace)
    kept = folder / "checkpoint.txt"
    result = phi.survey(file, workers=workers, scheduler=scheduler, checkpoint=kept, **options)
    page = write_survey(result, folder, replace=replace)
    kept.unlink(missing_ok=True)
    typer.echo(result.to_json() if as_json else result)
    typer.echo(f"Report: {page}", err=True)


def _sets(texts: list[str] | None) -> dict[str, list[str]] | None:
    sets: dict[str, list[str]] = {}
    for text in texts or ():
        name, _, listed = text.rpartition("=")
        channels = items(listed) or []
        if sets.setdefault(name := name.strip() or ",".join(channels), channels) != channels:
            raise ValueError(f"two different sets are named {name}")
    return sets or None


def _threshold(text: str) -> object:
    found = threshold_of(text)
    return found[0] if isinstance(found, list) and len(found) == 1 else found
