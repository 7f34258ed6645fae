"""The rules by which a distinction's tied purviews can be settled."""

from typing import Literal

Rule = Literal["largest_purview", "least_phi", "greatest_phi"]
LARGEST_PURVIEW: Rule = "largest_purview"
LEAST_PHI: Rule = "least_phi"
RULES: dict[str, str] = {
    LARGEST_PURVIEW: "the largest purviews",
    LEAST_PHI: "the least Φ",
    "greatest_phi": "the greatest Φ",
}


def check_rule(ties: str) -> None:
    if not isinstance(ties, str) or ties not in RULES:
        raise ValueError(f"ties must be one of {', '.join(RULES)}, not {ties!r}")
