import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import OR_AND_XOR, gates, random_system, states

CORRELATED = np.tile([0.4, 0.1, 0.1, 0.4], (4, 1))


def joint(tpm, listed):
    rows = dict(zip(states(tpm.shape[1]), tpm, strict=True))
    return np.array([[np.where(b, rows[a], 1 - rows[a]).prod() for b in listed] for a in listed])


def test_the_three_forms_agree():
    tpm, _ = random_system(0, 3)
    cube = np.empty((2, 2, 2, 3))
    for state, row in zip(states(3), tpm, strict=True):
        cube[state] = row
    assert phi.as_tpm(joint(tpm, states(3))) == pytest.approx(tpm)
    assert (phi.as_tpm(cube) == tpm).all()
    assert (phi.as_tpm(cube, order="big") == tpm).all()


def test_big_endian_tables_move_rows_and_columns():
    tpm, _ = random_system(1, 3)
    big = sorted(states(3))
    assert phi.as_tpm(joint(tpm, big), order="big") == pytest.approx(tpm)
    assert (phi.as_tpm(tpm[[states(3).index(s) for s in big]], order="big") == tpm).all()
    assert (phi.as_tpm(np.eye(4), order="big") == gates(2, lambda a, b: (a, b))).all()


def test_dependent_units_are_refused_or_factorised_with_their_loss():
    with pytest.raises(ValueError, match=r"not independent.*0\.3 in total variation"):
        phi.iit3(CORRELATED, (0, 0))
    assert phi.as_tpm(CORRELATED, factorise=True) == pytest.approx(np.full((4, 2), 0.5))
    assert phi.independence_loss(CORRELATED) == pytest.approx([0.3] * 4)


def changed(table, row, column, value):
    table = table.astype(type(value))
    table[row, column] = value
    return table


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (changed(np.eye(4), 2, 0, 0.2), "row 2 .* sums to 1.2, not 1$"),
        (changed(OR_AND_XOR, 5, 1, 1.5), r"row 5, column 1 .* 1.5, outside \[0, 1\]"),
        (changed(OR_AND_XOR, 3, 2, np.nan), "row 3, column 2 .*NaN"),
        (changed(OR_AND_XOR, 3, 2, 1j), "real numbers"),
        (OR_AND_XOR.T, "looks transposed"),
        (joint(OR_AND_XOR, states(3)).T, "row 1 .* looks transposed"),
        (OR_AND_XOR[:7], r"shape \(7, 3\)"),
        ([[0, 1], [1]], "rectangular"),
        ([], r"shape \(0,\)"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, message):
    with pytest.raises(ValueError, match=message):
        phi.as_tpm(table, factorise=True)
