"""Whether correlations can bear a Gaussian measure, and if they cannot, why."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from animatry.information.moments import Moments, standardised
from animatry.information.rows import Unestimable

SINGULAR = 1e-10  # The least eigenvalue, as a share of the greatest.
DOUBTFUL = 1e-6

_MOST_NAMES = 8
_ROUNDINGS = 2  # A sum that varies by less than so many times its rounding holds little else.
_MOST_ROUNDING = 0.05  # of a variance, with that factor


class Singular(Unestimable):
    """Some channels are constant, or are fixed by others, so that a Gaussian measure is infinite
    or undefined."""


def require_varying(constant: NDArray[np.bool_], labels: Sequence[str]) -> None:
    """Refuse channels that are constant in any of the blocks of columns that they make up."""
    if (still := np.asarray(constant.reshape(-1, len(labels)).any(axis=0))).any():
        one = still.sum() == 1
        raise Singular(
            f"the data are singular: {_named(still, labels)} {'is' if one else 'are'} constant. "
            f"Leave {'it' if one else 'them'} out"
        )


def require_full_rank(
    joint: NDArray[np.float64], labels: Sequence[str], warn: bool = True, depth: int = 0
) -> None:
    """Refuse singular correlations of the past and the present, and warn of nearly singular.

    Args:
        depth: The number of calls between the public one and this.
    """
    least, greatest = np.linalg.eigvalsh(joint)[[0, -1]]
    if not least >= SINGULAR * greatest:
        raise Singular(f"the data are singular: {_cause(joint, labels, SINGULAR * greatest)}")
    if warn and least < DOUBTFUL * greatest:
        warnings.warn(
            f"the data are nearly singular (the least eigenvalue of their correlations is "
            f"{least / greatest:.0e} of the greatest), so the value may rest on how they were "
            f"rounded. To that precision, {_cause(joint, labels, DOUBTFUL * greatest)}",
            stacklevel=3 + depth,
        )


def lost_to_rounding(moments: Moments, columns: Sequence[int]) -> tuple[int, NDArray[np.bool_]]:
    """The number of weighted sums of some columns that vary only as they were rounded, and the
    columns that take part in them."""
    correlation = standardised(moments.scatter[np.ix_(columns, columns)])
    if np.linalg.eigvalsh(correlation)[0] >= _MOST_ROUNDING:
        return 0, np.zeros(len(columns), np.bool_)
    rounding = _ROUNDINGS * moments.rounding(list(columns))
    found = _null_space(correlation - np.diag(rounding), -SINGULAR, part=0.01 / len(columns))
    # If the samples were in steps before their average was taken off, all are rounded the same way.
    weights = (moments.spread * moments.scale)[list(columns)]
    weights /= weights.max()
    most = min(_MOST_ROUNDING * weights @ weights, (weights @ np.sqrt(rounding)) ** 2)
    if not found[0] and rounding.all() and weights @ correlation @ weights < most:
        return 1, np.ones(len(columns), np.bool_)
    return found


def require_more_than_rounding(
    moments: Moments, columns: Sequence[int], labels: Sequence[str]
) -> None:
    lost, involved = lost_to_rounding(moments, columns)
    if lost:
        raise Singular(
            f"the data are singular but for their rounding: {_lost(lost, involved, labels)}"
        )


def require_pairs(joint: NDArray[np.float64], labels: Sequence[str], warn: bool = True) -> None:
    """`require_full_rank` for the pair of channels that comes nearest to being singular."""
    pairs = np.transpose(np.triu_indices(len(labels), 1))
    columns = np.hstack([pairs, pairs + len(labels)])
    blocks = joint[columns[:, :, None], columns[:, None]]
    # The ratio of least to greatest eigenvalue is at least a tenth of the determinant.
    suspects = np.flatnonzero(np.linalg.det(blocks) < 10 * DOUBTFUL)
    if len(suspects):
        values = np.linalg.eigvalsh(blocks[suspects])
        worst = suspects[np.argmin(values[:, 0] / values[:, -1])]
        require_full_rank(blocks[worst], [labels[channel] for channel in pairs[worst]], warn, 2)


def _cause(joint: NDArray[np.float64], labels: Sequence[str], floor: float) -> str:
    n = len(labels)
    for moment in joint[n:, n:], joint[:n, :n]:
        lost, involved = _null_space(moment, floor)
        if lost:
            cause = _lost(lost, involved, labels)
            if _null_space(joint, floor)[0] > 2 * lost:
                cause += ". The past also fixes some of the present, so a filter may be the cause"
            return cause
    lost, involved = _null_space(joint, floor)
    return (
        f"the past fixes {lost} weighted sum{'s' * (lost > 1)} of the present of "
        f"{_named(involved[n:], labels)}, as in a system without noise, or a filtered or "
        "oversampled signal. Take a longer lag, downsample, or state the sensors' noise with "
        "shrinkage="
    )


def _lost(lost: int, involved: NDArray[np.bool_], labels: Sequence[str]) -> str:
    n = len(labels)
    usual = (
        "an average reference" if involved.all() and n > 2 else "a copied or interpolated channel"
    )
    return (
        f"the {n} channels have rank {n - lost}, since a weighted sum of "
        f"{_named(involved, labels)} is constant, as after {usual} or the removal of "
        f"components. Leave out {lost} of those channels"
    )


def _null_space(
    matrix: NDArray[np.float64], floor: float, part: float = DOUBTFUL
) -> tuple[int, NDArray[np.bool_]]:
    """The number of directions that hardly vary, and the columns that take part in them."""
    values, vectors = np.linalg.eigh(matrix)
    null = vectors[:, values < floor]
    return null.shape[1], (null**2).sum(axis=1) > part


def _named(chosen: NDArray[np.bool_], labels: Sequence[str]) -> str:
    names = [label for label, one in zip(labels, chosen, strict=True) if one]
    if len(names) == len(labels) > 2:
        return "all the channels"
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return f"channel{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMES])}{more}"
