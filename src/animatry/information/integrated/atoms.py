"""The results of ΦID: the atoms of one pair, and those of every pair of a recording."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from animatry.information import plots
from animatry.information.integrated.lattice import ATOMS, IN_PHI_R, NODES
from animatry.information.moments import Floats
from animatry.information.units import Unit
from animatry.information.value import Baseline, Value
from animatry.plotting import new_axes
from animatry.result import Result, aligned

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

T = TypeVar("T")

_MOST_TICKS = 32


class _ByAtom(Mapping[str, T]):
    """A result that is read by the atoms' names, such as "sts"."""

    atoms: dict[str, T]

    def __getitem__(self, atom: str) -> T:
        if atom not in ATOMS:
            raise KeyError(f"there is no atom {atom!r}; there are {', '.join(ATOMS)}")
        return self.atoms[atom]

    def __iter__(self) -> Iterator[str]:
        return iter(ATOMS)

    def __len__(self) -> int:
        return len(ATOMS)

    @property
    def phi_r(self) -> T:
        """The sum of the seven atoms that have synergy in them and the two that transfer."""
        total: Any = np.sum([np.asarray(self[atom]) for atom in IN_PHI_R], axis=0)
        return total if total.ndim else total.item()  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Atoms(Value, _ByAtom[float]):
    """The `value` is what the pair's past tells of its present, and the atoms sum to it.

    Attributes:
        atoms: By name, past first: "xts" is unique to x in the past and synergistic in the present.
        baselines: Of each atom, if surrogates were asked for.
    """

    atoms: dict[str, float]
    baselines: dict[str, Baseline]

    def to_dict(self) -> dict[str, Any]:
        baselines = {atom: baseline.to_dict() for atom, baseline in self.baselines.items()}
        return super().to_dict() | {"atoms": self.atoms, "baselines": baselines}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each atom."""
        return self._frame_of("atom", self.atoms, self.baselines)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A bar for each atom, with the range of its surrogates."""
        chance = [baseline.interval for baseline in self.baselines.values()]
        return plots.bars(self.atoms, f"ΦID atom ({self.unit})", ax, chance)

    def __repr__(self) -> str:
        title, *facts = super().__repr__().split("\n")
        return "\n".join([title, *_table(self.atoms), *facts])

    @property
    def _title(self) -> str:
        return "ΦID, whose atoms sum to I"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairAtoms(Result, _ByAtom[Floats]):
    """The atoms of every pair of channels.

    Attributes:
        atoms: By name, each an (n, n) matrix with x in rows, y in columns and NaN on its diagonal.
        baselines: Likewise, the mean of each atom over any surrogates.
        p: Likewise, the share of the surrogates and the data that reach the data's value. It is not
            corrected for the number of pairs.
    """

    atoms: dict[str, Floats]
    labels: tuple[str, ...]
    estimator: str
    unit: Unit
    rows: int | None
    details: dict[str, Any]
    baselines: dict[str, Floats]
    p: dict[str, Floats]

    def to_dict(self) -> dict[str, Any]:
        matrices = {"atoms": self.atoms, "baselines": self.baselines, "p": self.p}
        plain = {key: {a: m.tolist() for a, m in each.items()} for key, each in matrices.items()}
        return {"measure": "phiid", **self._facts(), "labels": list(self.labels), **plain}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each pair, and a column for each atom."""
        import pandas as pd

        x, y = pairs = np.triu_indices(len(self.labels), 1)
        names = np.array(self.labels, object)
        columns = {"measure": "phiid", "x": names[x], "y": names[y]}
        for suffix, matrices in ("", self.atoms), ("_baseline", self.baselines), ("_p", self.p):
            columns |= {atom + suffix: matrix[pairs] for atom, matrix in matrices.items()}
        return pd.DataFrame(columns | self._facts())

    def plot(self, ax: "Axes | None" = None, atom: str = "sts") -> "Axes":
        """The matrix of one atom."""
        matrix, n = self[atom], len(self.labels)
        ax = ax or new_axes(6, 5)
        reach = float(np.nanmax(abs(matrix)))
        signed = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
        colours: dict[str, Any] = signed if np.nanmin(matrix) < -1e-12 else {"cmap": "viridis"}
        ax.figure.colorbar(ax.imshow(matrix, **colours), ax=ax, label=f"{atom} ({self.unit})")
        ticks = range(0, n, -(-n // _MOST_TICKS))
        names = [self.labels[tick] for tick in ticks]
        ax.set_xticks(ticks, names, rotation=90, fontsize="small", parse_math=False)
        ax.set_yticks(ticks, names, fontsize="small", parse_math=False)
        ax.set(xlabel="y", ylabel="x")
        return ax

    def __repr__(self) -> str:
        n = len(self.labels)
        means = {atom: float(np.nanmean(matrix)) for atom, matrix in self.atoms.items()}
        facts = [fact for fact in self._facts().items() if fact[1]]
        title = f"ΦID of {n * (n - 1) // 2:,} pairs of {n:,} channels: the mean of each atom"
        return "\n".join([title, *_table(means), *aligned(facts)])

    def _facts(self) -> dict[str, Any]:
        return {"unit": self.unit, "estimator": self.estimator, "rows": self.rows} | self.details


def _table(atoms: Mapping[str, float]) -> list[str]:
    rows = [
        (f"{past}  {word}", *(f"{round(atoms[f'{past}t{now}'], 6) + 0.0:9.6f}" for now in NODES))
        for past, word in NODES.items()
    ]
    return aligned([("past, to present", *(f" {node}" for node in NODES)), *rows])
