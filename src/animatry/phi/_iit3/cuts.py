"""The IIT 3.0 search for one system: find its concepts, and then its least cut."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from animatry import memory
from animatry.machine import cores
from animatry.phi._iit3.layout import Layout, lay_out
from animatry.phi._iit3.search import BOUND, TRY, UNFOLD, WHOLE, all_cuts, judge, prepare, run
from animatry.phi._iit3.sizes import mechanism_seconds, room
from animatry.phi._iit3.workspace import ALLOWED, CUT, TURN, Model, Records
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.connectivity import strongly_connected, wiring
from animatry.phi.effort import JOB_SECONDS, MODEST, Effort
from animatry.phi.substrate import System
from animatry.phi.tpms import leads_to
from animatry.progress import Advance, ignore

_ALL = np.empty(0, np.int64)
_NO_CUTS = np.empty(0, CUT)
_FEW_UNITS = 5  # Up to this many, a whole search takes only milliseconds.


class Verdict(NamedTuple):
    phi: float
    cut: int = 0  # The mask of the units whose outputs are severed; 0 if there is no cut.
    tied: bool = False
    reason: str | None = None
    leeway: float = 0.0


class Search:
    """A system's own TPM and state, with the `inputs` that each unit hears.

    Only the given `mechanisms` are considered, or by default all that could be concepts.
    """

    def __init__(
        self, tpm: Floats, state: int, inputs: Ints, effort: Effort, mechanisms: Ints = _ALL
    ) -> None:
        self.tpm, self.state, self.inputs, self.effort = tpm, state, inputs, effort
        self.n, self.cuts, self._mechanisms = len(inputs), range(1, len(tpm) - 1), mechanisms

    @classmethod
    def of(cls, system: System, effort: Effort = MODEST) -> Self:
        tpm, n = np.ascontiguousarray(system.conditioned()), len(system.nodes)
        if not leads_to(tpm, system.own_state()):
            raise system.unreachable()
        allowed = np.array([-1] * n, np.int64)
        if system.cm is not None:
            allowed[:] = (1 << np.arange(n)) @ system.cm[np.ix_(system.nodes, system.nodes)]
        return cls(tpm, system.index, wiring(tpm, allowed), effort)

    def under(self, cut: int) -> "Search":
        """The cut system, with its mechanisms in the same places."""
        inputs = np.where(cut >> np.arange(self.n) & 1, self.inputs, self.inputs & ~cut)
        return Search(self.tpm, self.state, inputs, self.effort, self.layout.mechanisms)

    def only(self, mechanisms: list[int]) -> "Search":
        chosen = np.array([0, *mechanisms], np.int64)
        return Search(self.tpm, self.state, self.inputs, self.effort, chosen)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.inputs, self._mechanisms)

    @cached_property
    def model(self) -> Model:
        return prepare(self.inputs, self._mechanisms, self.tpm, self.state)

    @cached_property
    def typical(self) -> float:
        """The seconds that it usually takes to find the concepts of a system that is so wired."""
        return float(mechanism_seconds(self.layout).sum())

    def why_zero(self) -> str | None:
        """A reason for Φ = 0 that needs no search."""
        if self.n < 2:
            return "a single unit cannot be cut" if self.n else "the system is empty"
        if not strongly_connected(self.inputs, len(self.tpm) - 1):
            return "the system is not strongly connected"
        return None

    def unfold(self, advance: Advance = ignore) -> Self:
        """Find the concepts, and leave them in `model.intact`."""
        self._perform(UNFOLD, _NO_CUTS, advance)
        return self

    def verdict(self, advance: Advance) -> Verdict:
        if reason := self.why_zero():
            advance(1)
            return Verdict(0.0, reason=reason)
        cuts = all_cuts(self.n)
        if self.n <= _FEW_UNITS:
            self._perform(WHOLE, cuts, advance)
        elif self.unfold(lambda share: advance(0.02 * share)).model.intact["phi"].any():
            self._perform(BOUND, cuts, lambda share: advance(0.01 * share))
            cuts = cuts.take(cuts["bound"].argsort(kind="stable"))
            self._perform(TRY, cuts, lambda share: advance(0.97 * share))
        else:
            advance(0.98)
        phi, cut, tied, leeway = judge(self.model.intact, cuts)
        if not phi:
            reason = "the cut makes no difference" if cut else "the system has no concepts"
        return Verdict(phi / 1e6, cut, tied, reason, leeway / 1e6)

    def _perform(self, phase: int, cuts: Records, advance: Advance) -> None:
        """A long phase is left to other threads, so that this one can report and be interrupted."""
        model = self.model
        if self.n <= _FEW_UNITS or self.typical * (len(cuts) / 4 + 1) < JOB_SECONDS:
            model.counters[TURN] = 0
            run(model, cuts, phase)
            advance(1)
            return
        run(model, _NO_CUTS, BOUND)  # Compile here, where Ctrl-C is heard.
        model.counters[TURN] = 0
        turns, done, threads = len(cuts) or len(model.mechanisms), 0.0, self._threads()
        with ThreadPoolExecutor(threads) as pool:
            try:
                running = {pool.submit(run, model, cuts, phase) for _ in range(threads)}
                while running:
                    ended, running = wait(running, JOB_SECONDS)
                    for each in ended:
                        each.result()
                    share = max(model.counters[TURN] - threads, 0) / turns if running else 1.0
                    advance(share - done)
                    done = share
            except BaseException:
                model.counters[ALLOWED] = -1
                raise

    def _threads(self) -> int:
        """As many as are wanted and have room. The caller has seen to it that one has."""
        if self.effort.workers == 1:
            return 1
        shared, each = room(self.layout)
        free = min(1e9 * self.effort.budget.gigabytes - shared, memory.available())
        return int(max(1, min(self.effort.workers or cores(), free / each)))
