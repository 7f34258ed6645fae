"""What is to be computed of each system, and what it will cost."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from animatry.budget import Cost
from animatry.information.integrated import search as searches
from animatry.information.integrated.cuts import Cuts, seconds_each
from animatry.information.integrated.partitions import Partition, parts_of
from animatry.information.integrated.quantities import Quantity
from animatry.information.integrated.search import Search
from animatry.information.integrated.system import Parts, System
from animatry.progress import Advance

_WORTH_THREADS = 0.02  # seconds


@dataclass(frozen=True, eq=False)
class Calculation:
    """A measure of n channels, across given parts or else across the cut that a search finds."""

    quantity: Quantity
    n: int
    parts: Parts | None
    search: Search | None
    workers: int = 1

    @classmethod
    def of(
        cls,
        quantity: Quantity,
        labels: tuple[str, ...],
        partition: Partition | None = None,
        search: Search | None = None,
        workers: int = 1,
    ) -> "Calculation":
        if search not in (None, "exhaustive", "queyranne"):
            raise ValueError(f'search must be "exhaustive" or "queyranne", not {search!r}')
        if (n := len(labels)) < 2:
            raise ValueError("integration needs at least two channels: one has no partition")
        if partition is None:
            usual: Search = "exhaustive" if n <= quantity.exhaustive else "queyranne"
            return cls(quantity, n, None, search or usual, workers)
        if search:
            raise ValueError("give a partition or a search for one, not both")
        parts = parts_of(partition, labels)
        if quantity.name == "phi_r" and parts.max() > 1:
            raise ValueError(f"Φ_R is defined for two parts, not {parts.max() + 1}")
        return cls(quantity, n, parts, None, workers)

    @property
    def upper_bound(self) -> bool:
        """Only the mutual information is submodular. Of three channels' cuts, none is skipped."""
        submodular = self.quantity.name == "mutual_information"
        return self.search == "queyranne" and self.n > 3 and not submodular

    def cost(self, effort: float = 1.0) -> Cost:
        """The estimate for one system, given its `effort`."""
        n, each = self.n, effort * seconds_each(self.quantity, self.n)
        checks = Cost(3e-4 + 1e-9 * n**3, 8 * 40 * n**2)
        if self.search is None:
            assert self.parts is not None
            refits = (self.parts.max() + 1) / 2 if self.quantity.name == "phi_g" else 4
            return checks + Cost(each * refits)
        cuts = searches.count(self.search, n)
        kept = 300 * cuts if self.search == "queyranne" else 3e5 * n
        return checks + Cost(each * cuts + searches.overhead(self.search, n), checks.size + kept)

    def effort(self, system: System) -> float:
        """The work of a cut, as a multiple of the usual. For Φ_G it depends on the data."""
        if self.quantity.name != "phi_g" or self.search is None or self.n < 8:
            return 1.0
        return system.descent_effort()

    def run(self, system: System, advance: Advance) -> tuple[float, Parts]:
        """The value in nats, and the part of each channel."""
        workers = self.workers if self.cost().seconds > _WORTH_THREADS else 1
        pool = ThreadPoolExecutor(workers) if workers > 1 else None
        cuts = Cuts(system, self.quantity, pool, workers)
        try:
            if self.parts is None:
                search = searches.exhaustive if self.search == "exhaustive" else searches.queyranne
                parts = search(cuts, advance)
            else:
                parts = self.parts
                advance(1)
            return float(cuts.values(parts[None])[0]), parts
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)

    def __str__(self) -> str:
        how = {"exhaustive": " across every cut", "queyranne": " by Queyranne's search", None: ""}
        return f"{self.quantity.title} of {self.n:,} channels{how[self.search]}"
