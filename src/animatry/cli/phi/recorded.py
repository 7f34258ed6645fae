"""`animatry phi recording`: integrated information of recorded activity."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from animatry.cli import recordings
from animatry.cli.arguments import given, items
from animatry.cli.phi.answers import Answer, Threaded
from animatry.cli.phi.options import Theory, flag, one_or_each, option, state_of
from animatry.cli.recordings import for_recording, threshold_of

_TEST = "The baseline and the interval"


def recording(
    *,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, NPY, MAT or EEG.")],
    state: Annotated[
        str | None, option("STATE", "One state, such as 1,0,0; by default all.", "--state")
    ] = None,
    theory: Theory,
    channels: Annotated[
        str | None, option("NAMES", "Such as Fz,Cz or 0,2; by default all.")
    ] = None,
    pool: Annotated[
        bool, flag("--pool", "Give one result for all subjects and conditions.")
    ] = False,
    pool_only: Annotated[
        str | None, option("NAMES", "Pool over these columns alone, such as subject.")
    ] = None,
    layout: recordings.Layout,
    lag: Annotated[
        str | None, for_recording("Samples to the next state, by default 1; or such as 20ms.")
    ] = None,
    threshold: Annotated[
        str | None, for_recording("median (the default), mean, a number, or one for each channel.")
    ] = None,
    levels: Annotated[
        str | None, for_recording("Cut the channels into so many levels, not two (IIT 4.0).")
    ] = None,
    margin: recordings.Margin = None,
    unseen: recordings.Unseen = None,
    surrogate: recordings.Surrogate = None,
    surrogates: Annotated[
        int | None, option("N", "For the baseline; by default 59.", section=_TEST)
    ] = None,
    resamples: Annotated[
        int | None, option("N", "For the interval; by default 40.", section=_TEST)
    ] = None,
    seed: Annotated[
        int | None, option("N", "For both; by default 0.", section=_TEST, min=0)
    ] = None,
    shared: Threaded,
) -> None:
    """Φ of recorded activity, with a baseline and an interval."""
    from animatry import phi

    if pool and pool_only:
        raise ValueError("--pool-only contradicts --pool")
    options = given(measure=theory.name, state=None if state is None else state_of(state))
    options |= given(lag=lag, threshold=threshold_of(threshold), margin=margin, unseen=unseen)
    options |= given(levels=one_or_each(levels, "--levels"), pool=pool or items(pool_only))
    options |= given(surrogate=surrogate, surrogates=surrogates, resamples=resamples, seed=seed)
    samples = phi.read_recording(file, channels=items(channels), **layout.keywords)

    def call(**limits: Any) -> Answer:
        result = phi.from_recording(samples, **options | limits)
        groups = result.items() if isinstance(result, Mapping) else ()
        return Answer(result, before=[f"{group}: {own}" for group, own in groups])

    shared.answer(call)
