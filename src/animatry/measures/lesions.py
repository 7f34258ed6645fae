"""What a controller loses when part of it is silenced."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from animatry.brains import Cohort, Phenotype
from animatry.brains.controllers import AnyController, pack
from animatry.engine import Episodes, Evaluator, Task, draw
from animatry.engine.checks import rehearse
from animatry.engine.episodes import Seed
from animatry.engine.scores import defined_mean
from animatry.measures.damage import PARTS, Lesion, damaged, lesion_of, single_lesions, weights
from animatry.measures.measure import Measure, require_controller

if TYPE_CHECKING:
    import pandas as pd

MOST_SINGLE_LESIONS = 10_000
_WEIGHTS_AT_ONCE = 2**20
_NO_CONTROL = {
    "memory": "no random lesion is comparable to a brain's forgetting",
    "input": "there is no other input to compare it with",
    "neuron": "there is no other unit to compare it with",
}


class MemoryLesion(Measure):
    """Whether a controller uses its memory. It gives a mean score of the intact controller, of the
    controller without its memory, and of the controller with a random lesion.

    A network loses its delayed connections, and for comparison as many connections at random. A
    brain begins each step from its first state. No random lesion is comparable to that, so a
    brain's `_random` is NaN.
    """

    suffixes = ("_intact", "_lesioned", "_random")
    results_version = 2

    score: str = ""
    """Which of the task's scores is compared. By default it is the first."""
    episodes: int | None = Field(None, ge=1)
    """How many episodes each version is tried on. By default there are 100, or all the cases of a
    task that lists them."""
    controls: int = Field(10, ge=1)
    """How many random lesions are averaged."""

    def check(self, task: Task) -> None:
        names = rehearse(task)
        if self.score not in ("", *names):
            raise ValueError(f"the task has no score {self.score!r}; it has {', '.join(names)}")
        if task.cases and self.episodes not in (None, task.cases):
            raise ValueError(
                f"the task has {task.cases} cases, so it cannot be run on {self.episodes} "
                "episodes; leave `episodes` out"
            )

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> NDArray[Any]:
        rows = np.empty((len(networks), len(self.suffixes)))
        bench = Evaluator(task), draw(task, self.episodes, seed)
        for row, controller in zip(rows, networks, strict=True):
            memory = lesion_of(controller, memory=True)
            intact, (lesioned,), (random,) = self._scores(*bench, controller, [memory], seed)
            row[:] = intact, lesioned, defined_mean(random)
        return rows

    def _scores(
        self,
        evaluator: Evaluator,
        episodes: Episodes,
        controller: AnyController,
        lesions: list[Lesion],
        seed: Seed,
    ) -> tuple[float, NDArray[Any], NDArray[Any]]:
        """The score when intact, under each lesion, and under (lesions, controls) random ones of
        as many connections. Those are NaN for a lesion that is more than its connections."""
        rng, live = np.random.default_rng(seed), np.flatnonzero(weights(controller))
        plain = np.array([not (one.forgetful or len(one.neurons)) for one in lesions], bool)
        counts = np.array([len(one.connections) for one in lesions], int)
        sizes, size_of = np.unique(counts[plain], return_inverse=True)
        shuffled = [live[rng.permutation(len(live)).argsort()] for _ in range(self.controls)]
        trials = [Lesion(), *lesions, *(Lesion(x[:size]) for size in sizes for x in shuffled)]

        size = len(weights(controller)) + controller.neurons + len(episodes)
        means, at_once = np.empty(len(trials)), max(1, _WEIGHTS_AT_ONCE // size)
        for first in range(0, len(trials), at_once):
            batch = slice(first, first + at_once)
            copies = pack(damaged(controller, one) for one in trials[batch])  # type: ignore[type-var]
            if isinstance(copies, Cohort) and copies.held is None and not plain.all():
                # One kernel for all, so that no change comes from rounding alone.
                copies = replace(
                    copies, held=np.full((len(copies), controller.neurons + 1), np.nan)
                )
            scores = evaluator.evaluate(copies, episodes)
            means[batch] = defined_mean(scores[self.score or next(iter(scores))])
        intact, lesioned, controls = np.split(means, [1, 1 + len(lesions)])
        random = np.full((len(lesions), self.controls), np.nan)
        random[plain] = controls.reshape(len(sizes), self.controls)[size_of]
        return intact.item(), lesioned, random


def lesion_table(
    task: Task,
    network: AnyController,
    *,
    parts: Collection[str] = PARTS,
    score: str = "",
    episodes: int | None = None,
    controls: int = 20,
    seed: Seed = 0,
) -> "pd.DataFrame":
    """A row for the lesion of all memory and of each input, neuron and connection, or `parts`.

    `change` is in the mean score. `random_change` is the same for random lesions of as many
    connections, and `random_lower` the share of those that scored as low or lower. Connections
    of weight 0 are neither counted nor drawn. What rests on an undefined score is NaN.

    A brain's input or unit is compared with all its other inputs or units. Its table has a `note`,
    which says why a lesion has no control.
    """
    import pandas as pd

    require_controller(network)
    if not parts or set(parts) - set(PARTS):
        raise ValueError(f"parts must list some of {', '.join(PARTS)}, not {parts!r}")
    if "connection" in parts and (count := len(weights(network))) > MOST_SINGLE_LESIONS:
        raise ValueError(
            f"{count:,} connections are more than the {MOST_SINGLE_LESIONS:,} that "
            "are tried one by one; leave 'connection' out of `parts`"
        )
    if network.inputs != len(task.inputs):
        raise ValueError(
            f"the task has {len(task.inputs)} inputs, but the network has {network.inputs}"
        )
    settings = MemoryLesion.from_arguments(score=score, episodes=episodes, controls=controls)
    settings.check(task)
    rows = list(single_lesions(network, task.inputs, parts))
    lesions, bench = [one for _, _, one in rows], (Evaluator(task), draw(task, episodes, seed))
    cut = [_links_cut(network, one) for one in lesions]
    intact, lesioned, random = settings._scores(*bench, network, lesions, seed)
    table = pd.DataFrame([(part, of) for part, of, _ in rows], columns=["lesion", "of"]).assign(
        connections=cut,
        score=lesioned,
        change=_change(lesioned, intact),
        **_against(random, lesioned, intact),
    )
    if isinstance(network, Phenotype):
        table["note"] = ""
        for part, reason in _NO_CONTROL.items():
            alike = (table["lesion"] == part).to_numpy()
            if alike.sum() < 2:
                table.loc[alike, "note"] = reason
                continue
            others = np.where(np.eye(alike.sum(), dtype=bool), np.nan, lesioned[alike])
            for column, values in _against(others, lesioned[alike], intact).items():
                table.loc[alike, column] = values
    return table


def _against(random: NDArray[Any], lesioned: NDArray[Any], intact: float) -> dict[str, Any]:
    undefined = np.isnan(random) | np.isnan(lesioned[:, None])
    return {
        "random_change": defined_mean(_change(random, intact)),
        "random_lower": defined_mean(np.where(undefined, np.nan, random <= lesioned[:, None])),
    }


def _links_cut(controller: AnyController, one: Lesion) -> int:
    if not (one.forgetful or len(one.neurons)):
        return len(one.connections)
    links = controller.wiring
    return int((np.isin(links.source, one.neurons) | (links.delayed & one.forgetful)).sum())


def _change(scores: NDArray[Any], intact: float) -> NDArray[Any]:
    """Also where a score is infinite, the same score is no change."""
    change: NDArray[Any] = np.subtract(
        scores, intact, np.zeros_like(scores), where=scores != intact
    )
    return change
