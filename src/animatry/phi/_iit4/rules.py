"""The rules by which a distinction's tied purviews can be settled."""

from typing import Literal

from animatry.phi.quantities import IIT3, IIT4, Quantity

Rule = Literal["largest_purview", "least_phi", "greatest_phi"]
LARGEST_PURVIEW: Rule = "largest_purview"
LEAST_PHI: Rule = "least_phi"
RULES: dict[str, str] = {
    LARGEST_PURVIEW: "the largest purviews",
    LEAST_PHI: "the least Φ",
    "greatest_phi": "the greatest Φ",
}


def check_rule(ties: str, quantity: Quantity = IIT4) -> None:
    if not isinstance(ties, str) or ties not in RULES:
        raise ValueError(f"ties must be one of {', '.join(RULES)}, not {ties!r}")
    if quantity is IIT3 and ties != LARGEST_PURVIEW:
        raise ValueError(f"ties={ties!r} is for IIT 4.0 only. Under IIT 3.0, see phi_range()")
