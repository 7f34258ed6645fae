"""The samples along each line of descent, and the figures that stand for a line."""

import pandas as pd

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.measures.structure import QUANTITIES

LATE_SAMPLES = 6  # which the authors' tests average
WORDS = {
    "fitness": "fitness, %",
    "concepts": "concepts",
    "sum_phi": "Σφ",
    "phi": "Φ",
    "complex_size": "size of the main complex",
    "complex_concepts": "concepts of the main complex",
}


def samples_of(results: Results) -> pd.DataFrame:
    """A row for each sampled ancestor. A line's own end is no sample, unless it falls on one."""
    table = results.lineage
    every = {name: results.settings(name)["keep_every"] for name in results.conditions}
    table = table[table["generation"] % table["condition"].astype(str).map(every) == 0]
    measures = {name: table[f"structure_{name}"] for name in QUANTITIES}
    samples = table[[*RUN, "generation"]].assign(fitness=100 * table["correct"], **measures)
    return samples.astype({"condition": str}).sort_values([*RUN, "generation"])


def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each line: its last fitness and Φ, each measure's late mean, and each measure's
    rank correlation with fitness, such as `r_phi`, which is 0 where either never varies."""
    lines = samples.groupby(RUN)
    last = lines.tail(1).set_index(RUN)
    late = lines.tail(LATE_SAMPLES).groupby(RUN)[list(QUANTITIES)].mean()
    # Rounded, so that sums in another order do not break ties.
    rounded = samples.set_index(RUN)[["fitness", *QUANTITIES]].round(9)
    r = rounded.groupby(RUN).corr("spearman").xs("fitness", level=-1)[list(QUANTITIES)]
    summary = late.assign(fitness=last["fitness"], last_phi=last["phi"])
    return summary.join(r.fillna(0).add_prefix("r_")).reset_index()


def of(table: pd.DataFrame, condition: str) -> pd.DataFrame:
    return table[table["condition"] == condition]


def label(condition: str) -> str:
    return condition.replace("-", " ").capitalize()
