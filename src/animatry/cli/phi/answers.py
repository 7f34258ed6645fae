"""The options that limit a call and say where its result goes, and what is done for them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from animatry.cli.arguments import given
from animatry.cli.phi.options import flag, option, refuse

if TYPE_CHECKING:
    from animatry.result import Result

_LIMITS, _OUTPUT = "Limits", "Output"
_VERDICTS = {
    True: "That is within the budget.",
    False: "That is over the budget, which --hours and --gigabytes can raise.",
    None: "Only the work itself can show how much more.",
}


@dataclass
class Answer:
    """A result, which is the one that is drawn, with any more JSON and text around it."""

    result: "Result"
    extra: dict[str, Any] = field(default_factory=dict)
    after: Sequence[str] = ()
    before: Sequence[str] = ()


@dataclass(frozen=True)
class Shared:
    """The options that every analysis takes."""

    hours: Annotated[
        float | None, option("X", "The most CPU time; by default 1.", section=_LIMITS)
    ] = None
    gigabytes: Annotated[
        float | None, option("X", "The most memory; by default 4.", section=_LIMITS)
    ] = None
    estimate: Annotated[bool, flag("--estimate", "Only say what the call would take.", _LIMITS)] = (
        False
    )
    as_json: Annotated[bool, flag("--json", "Print JSON.", _OUTPUT)] = False
    plot: Annotated[Path | None, option("FILE", "Save a picture.", section=_OUTPUT)] = None

    def __post_init__(self) -> None:
        """A picture that cannot be saved is refused before the work, which may take an hour."""
        if self.plot:
            from matplotlib.backend_bases import FigureCanvasBase

            kinds = FigureCanvasBase.get_supported_filetypes()
            if self.plot.suffix and self.plot.suffix[1:].lower() not in kinds:
                raise ValueError(f"--plot cannot write {self.plot.suffix}: use .png, .pdf or .svg")
            if not self.plot.parent.is_dir():
                raise ValueError(f"--plot cannot write in {self.plot.parent}: it is no folder")

    def _show(self, found: "Result | Answer", loss: float | None) -> None:
        """`loss` is what factorising the TPM cost, if that was asked for."""
        answer = found if isinstance(found, Answer) else Answer(found)
        extra, texts = answer.extra, [*answer.before, str(answer.result), *answer.after]
        if loss is not None:
            extra = {"factorisation_loss": loss} | extra
            texts.append(
                f"Factorising moved a row of the TPM by up to {loss:.6g} in total variation."
            )
        if self.plot:
            import matplotlib

            matplotlib.use("agg")
            figure: Any = answer.result.plot().figure
            figure.savefig(self.plot, dpi=150)
        typer.echo(answer.result.to_json(**extra) if self.as_json else "\n\n".join(texts))

    def answer(
        self,
        call: "Callable[..., Result | Answer]",
        loss: float | None = None,
        shown: Callable[..., object] | None = None,
        *,
        staged: bool = False,
    ) -> None:
        """Show what the call gives within the limits, or else only what it would take.

        Args:
            shown: A call that showing the result entails, and that an estimate must add.
            staged: Whether the call has stages that each learn their cost from the one before.
        """
        call = partial(call, **self._threads)
        limits = given(hours=self.hours, gigabytes=self.gigabytes)
        if not self.estimate:
            self._show(call(**limits), loss)
            return
        from animatry.budget import Budget, forecast

        refuse("has nothing to draw with --estimate", plot=self.plot)
        budget = Budget(**limits)
        cost, at_least = forecast(partial(_in_stages, call) if staged else call)
        if shown:
            cost += forecast(shown)[0]
        allowed = budget.allows(cost) and (None if at_least else True)
        if self.as_json:
            data = {"seconds": cost.seconds, "gigabytes": cost.size / 1e9, "at_least": at_least}
            typer.echo(json.dumps({"measure": "estimate", **data, "within_budget": allowed}))
            return
        typer.echo(f"This would take {cost}{' or more' * at_least}. {_VERDICTS[allowed]}")

    @property
    def _threads(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Threaded(Shared):
    """The same, for an analysis that can use several cores."""

    workers: Annotated[
        int | None, option("N", "Threads; by default one a core.", section=_LIMITS)
    ] = None

    @property
    def _threads(self) -> dict[str, Any]:
        return given(workers=self.workers)


def _in_stages(call: Callable[..., object], **limits: float) -> None:
    """The call, with each refusal marked as one that a greater may follow."""
    from animatry.budget import OverBudget

    try:
        call(**limits)
    except OverBudget as refusal:
        refusal.at_least = True
        raise
