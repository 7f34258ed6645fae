"""Pictures of results. Each draws on the Axes that it is given, or else on a new figure."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from animatry.plotting import ABOVE, BLUE, COLOURS, GREY, ORANGE, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def bars(
    values: Mapping[str, float],
    label: str,
    ax: "Axes | None",
    chance: Sequence[tuple[float, float]] = (),
) -> "Axes":
    """A bar for each named amount, and a line for any range that its surrogates have."""
    ax = ax or new_axes(6, 1 + 0.3 * len(values))
    drawn = ax.barh(range(len(values)), list(values.values()), color=BLUE)
    ax.bar_label(drawn, fmt="%.3g", padding=3)
    ax.set_yticks(range(len(values)), list(values), parse_math=False)
    ax.set(ylim=(len(values) - 0.4, -0.6), xlabel=label)
    ax.margins(x=0.15)
    if chance:
        for row, interval in enumerate(chance):
            (line,) = ax.plot(interval, [row + 0.3] * 2, "|-", color=ORANGE)
        ax.legend([line], ["95% of surrogates"], **ABOVE)
    return ax


def baseline(
    value: float, surrogates: NDArray[np.float64], label: str, ax: "Axes | None"
) -> "Axes":
    """A value against a histogram of its surrogates' values."""
    ax = ax or new_axes(6, 3.2)
    reach = min(surrogates.min(), value), max(surrogates.max(), value)
    spread = reach[1] - reach[0] > 1e-9
    ax.hist(surrogates, bins=40, range=reach if spread else (value - 0.5, value + 0.5), color=GREY)
    ax.patches[-1].set_label("surrogates")
    ax.axvline(value, color=BLUE, label="data")
    ax.set(xlabel=label, ylabel="surrogates")
    ax.legend(ncols=2, **ABOVE)
    return ax


def course(
    steps: NDArray[np.int64],
    lines: Mapping[str, NDArray[np.float64]],
    chance: Mapping[int, tuple[float, float]],
    label: str,
    ax: "Axes | None",
) -> "Axes":
    """Amounts through time, and at some steps the range that the first one's surrogates have."""
    ax = ax or new_axes(6, 3.2)
    for (name, values), colour in zip(lines.items(), COLOURS, strict=False):
        ax.plot(steps, values, ".-", color=colour, label=name.replace("_", " to "))
    if chance:
        low, high = zip(*chance.values(), strict=True)
        ax.vlines(list(chance), low, high, color=GREY, lw=4, zorder=1, label="95% of surrogates")
    ax.update_datalim([(steps[0], 0)])
    ax.autoscale_view()
    ax.set(xlabel="step", ylabel=label)
    ax.legend(ncols=3, **ABOVE)
    return ax
