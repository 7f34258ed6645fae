"""The quantities by name, with what each costs and how large a system it takes."""

from dataclasses import dataclass

from animatry.budget import duration

MAX_UNITS = 8  # The kernels keep a set of units in one byte.


@dataclass(frozen=True)
class Quantity:
    name: str
    theory: str
    symbol: str
    seconds_at_six: float  # Rough CPU time for six densely connected units.
    growth: float  # The factor by which one more unit multiplies it.

    @property
    def title(self) -> str:
        return f"{self.theory} {self.symbol}"

    def seconds(self, n: int) -> float:
        return 3e-5 + self.seconds_at_six * self.growth ** (n - 6)

    def check_cm(self, cm: object) -> None:
        if cm is not None and self is not IIT3:
            raise ValueError("IIT 4.0 takes no connectivity matrix: the TPM says what feeds what")

    def check_binary(self, sizes: tuple[int, ...]) -> None:
        if self is IIT3 and max(sizes, default=2) > 2:
            raise ValueError(
                f"IIT 3.0 takes only units with two states, and these have {list(sizes)}: use "
                'measure="iit4" (--measure iit4)'
            )

    def check_size(self, n: int) -> None:
        if n <= MAX_UNITS:
            return
        seconds = self.seconds(min(n, 100))
        if seconds >= 120:
            cause = f"{n} would take about {duration(seconds)} a state"
        else:  # Here time is not the obstacle.
            cause = f"its tables have no room for {n}"
        raise ValueError(
            f"{self.title} is exact and limited to {MAX_UNITS} units; {cause}. Choose at most "
            f"{MAX_UNITS} with nodes= (--nodes) and one state, or from a recording with channels= "
            "(--channels)"
        )


IIT3 = Quantity("iit3", "IIT 3.0", "Φ", 0.12, 20)
IIT4 = Quantity("iit4", "IIT 4.0", "φ_s", 2e-4, 3.5)
IIT4_2026 = Quantity("iit4_2026", "IIT 4.0 (2026)", "φ_s", 2e-4, 3.5)
IIT4_STRUCTURE = Quantity("iit4_structure", "IIT 4.0", "structure Φ", 0.0035, 5.5)
QUANTITIES = {each.name: each for each in (IIT3, IIT4, IIT4_2026, IIT4_STRUCTURE)}


def named(name: str) -> Quantity:
    if name not in QUANTITIES:
        raise ValueError(f"the measure must be one of {', '.join(QUANTITIES)}, not {name!r}")
    return QUANTITIES[name]
