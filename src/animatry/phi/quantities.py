"""The quantities by name, with roughly what each costs."""

from dataclasses import dataclass

from animatry.budget import Budget

FEWER_UNITS = "Choose fewer units with nodes= (--nodes)"
_SMALL = 8  # units. Beyond, costs vary too much for a bound from the size alone.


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
        return 3e-5 + self.seconds_at_six * self.growth ** (min(n, 100) - 6)

    def check_cm(self, cm: object) -> None:
        if cm is not None and self is not IIT3:
            raise ValueError("IIT 4.0 takes no connectivity matrix: the TPM says what feeds what")

    def check_binary(self, sizes: tuple[int, ...]) -> None:
        if self is IIT3 and max(sizes, default=2) > 2:
            raise ValueError(
                f"IIT 3.0 takes only units with two states, and these have {list(sizes)}: use "
                'measure="iit4" (--measure iit4)'
            )

    def surely_within(self, budget: Budget, units: int, count: float = 1) -> bool:
        """Whether so many binary systems of up to this size are too small to need an estimate."""
        return (
            units <= _SMALL
            and 10 * count * self.seconds(units) <= 3600 * budget.hours
            and 1e3 * 4**units <= 1e9 * budget.gigabytes
        )


IIT3 = Quantity("iit3", "IIT 3.0", "Φ", 0.07, 14)
IIT4 = Quantity("iit4", "IIT 4.0", "φ_s", 2e-4, 3.5)
IIT4_2026 = Quantity("iit4_2026", "IIT 4.0 (2026)", "φ_s", 2e-4, 3.5)
IIT4_STRUCTURE = Quantity("iit4_structure", "IIT 4.0", "structure Φ", 0.0035, 5.5)
QUANTITIES = {each.name: each for each in (IIT3, IIT4, IIT4_2026, IIT4_STRUCTURE)}


def named(name: str) -> Quantity:
    if name not in QUANTITIES:
        raise ValueError(f"the measure must be one of {', '.join(QUANTITIES)}, not {name!r}")
    return QUANTITIES[name]
