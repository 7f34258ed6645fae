"""The user's own parts, tried before any run."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from animatry.engine import Scores
from animatry.engine.faults import is_library
from animatry.engine.fitness import FITNESS, Definition, Terms, fitness_of
from animatry.experiment.condition import Condition
from animatry.experiment.identity import Fingerprint
from animatry.settings import cached_in

_WHY_STATELESS = (
    "Runs share processes, so results would depend on the workers and on each other. Make it a "
    "function of its arguments alone, and use functools.cache for what is slow to compute"
)


def forget(part: object) -> None:
    """Empty a part's caches, so that it is seen to read its files even if it has done so before."""
    for function in Fingerprint(part, "it").memoised:
        function.cache_clear()
    for name, function in cached_in(part).items():
        if not is_library(function.__code__.co_filename):
            del vars(part)[name]


def require_stateless(part: object, call: Callable[[], object]) -> None:
    """`part` must have been called once already, since that call may load what it needs."""
    if (first := Fingerprint(part, "it")).iterates:
        raise ValueError(
            f"it reads an iterator, and so keeps state between calls. {_WHY_STATELESS}"
        )
    before = first.digests
    call()
    after = Fingerprint(part, "it").digests
    if changed := [name for name, held in after.items() if before.get(name, held) != held]:
        what = "it" if changed[0] == "it" else f"it changes {changed[0]}, and so"
        raise ValueError(f"{what} keeps state between calls. {_WHY_STATELESS}")


def rehearse_definition(
    condition: Condition, scores: Scores, key: str, fitness: Definition
) -> None:
    """Refuse a fitness, an objective or a behaviour that depends on earlier calls, or on the other
    networks."""
    task, what = condition.task, key.removesuffix("s")
    rng = np.random.default_rng(0)
    usual = {name: rng.random(values.shape) for name, values in scores.items()}
    count = len(next(iter(usual.values())))
    firsts: list[tuple[int, float]] = []

    def ask() -> None:
        """The first network's scores stay as they are, while the others' are scaled."""
        for scale in 1, 10, -10, 1:
            scales = np.where(np.arange(count), scale, 1.0)
            with suppress(Exception), np.errstate(all="ignore"):  # it may refuse made-up scores
                terms = Terms(task, None, {n: scales[:, None] * x for n, x in usual.items()})
                terms.known.update(dict.fromkeys([*condition.measure_columns, FITNESS], scales))
                firsts.append((scale, fitness_of(fitness, terms)[0]))

    def vary(values: list[float]) -> bool:
        return not np.allclose(values, values[:1], rtol=1e-9, atol=0, equal_nan=True)

    require_stateless(fitness, ask)
    if vary([value for scale, value in firsts if scale == 1]):
        raise ValueError(
            f"the same scores gave another {what}, so it keeps state between calls or draws "
            f"random numbers. {_WHY_STATELESS}"
        )
    if vary([value for _, value in firsts]):
        raise ValueError(
            f"a network's {what} changes with the other networks' scores, so it could not be "
            "compared between generations, or reported for a champion. Leave out any ranking or "
            "normalising over networks, and reduce over episodes with axis=1"
        )


def rehearse_optimiser(condition: Condition) -> None:
    search = condition.search(0)
    rng, selection, protocol = np.random.default_rng(0), condition.selection, condition.protocol
    for _ in range(2):
        count = len(search.ask())
        objectives = (
            rng.random((count, len(protocol.objectives))) if selection.needs_objectives else None
        )
        behaviour = (
            rng.random((count, len(protocol.behaviour))) if selection.needs_behaviour else None
        )
        search.tell(np.arange(count), objectives, behaviour)
