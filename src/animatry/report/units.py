"""The unit in which a column is shown."""

from animatry.experiment.store.results import Results

PERCENT = 100.0
_SHARE_OF = "share of "


def scale_of(results: Results, column: str) -> float:
    """What a page multiplies a column by: a "share of attempts" is always shown as a percentage."""
    unit = results.manifest.units.get(quantity_of(results, column), "")
    return PERCENT if unit.startswith(_SHARE_OF) else 1.0


def label(results: Results, column: str, scale: float = 1.0) -> str:
    """A column's name, with its unit when it is multiplied by `scale`, if the task gave one."""
    unit = results.manifest.units.get(quantity_of(results, column), "")
    if scale == PERCENT and unit.startswith(_SHARE_OF):
        return f"{column} (% of {unit.removeprefix(_SHARE_OF)})"
    unit = unit if scale == 1 else f"{unit} × {scale:g}".strip()
    return f"{column} ({unit})" if unit else column


def shown_label(results: Results, column: str) -> str:
    """The label that a column has on a page."""
    return label(results, column, scale_of(results, column))


def quantity_of(results: Results, column: str) -> str:
    """Such as `hits` for the column `best_hits` of the generations."""
    summarised = column.startswith(("best_", "mean_")) and column not in results.champions
    return column[5:] if summarised else column
