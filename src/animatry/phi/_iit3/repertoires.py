"""Cause and effect repertoires, of the intact system or under a cut."""

from animatry.phi._iit3.workspace import Mechanisms, Repertoires
from animatry.phi._subsets import LOWEST, PACK, SIZE, START, Floats, Ints, average_out, helper


@helper
def tabulate(mechanisms: Mechanisms, tpm: Floats, state: int) -> None:
    """Average each unit's TPM over every set of absent inputs. A cut then only masks the set."""
    sets, n = tpm.shape
    for unit in range(n):
        on = state >> unit & 1
        table = mechanisms.likelihood[unit]
        for past in range(sets):
            table[START[sets - 1] + past] = tpm[past, unit] if on else 1.0 - tpm[past, unit]
        average_out(table, n)
        for kept in range(sets):
            same = table[START[kept] + PACK[kept, state]]
            mechanisms.forecast[kept, unit] = same if on else 1.0 - same


@helper
def surviving(inputs: Ints, cut: int, unit: int) -> int:
    """The mask of the units that still feed `unit` under the cut."""
    return int(inputs[unit] if cut >> unit & 1 else inputs[unit] & ~cut)


@helper
def severs(cut: int, senders: int, receivers: int) -> bool:
    return (senders & cut != 0) & (receivers & ~cut != 0)


@helper
def cause_repertoire(
    mechanisms: Mechanisms, cut: int, mechanism: int, purview: int, over: int, out: Floats
) -> None:
    """One cause repertoire, extended uniformly from its purview to the set `over`."""
    states = 1 << SIZE[over]
    for state in range(states):
        out[state] = 1.0
    while mechanism:
        unit = LOWEST[mechanism]
        mechanism &= mechanism - 1
        kept = purview & surviving(mechanisms.inputs, cut, unit)
        factor, pack = mechanisms.likelihood[unit, START[kept] :], PACK[PACK[over, kept]]
        for state in range(states):
            out[state] *= factor[pack[state]]
    total = 0.0
    for state in range(states):
        total += out[state]
    for state in range(states):
        out[state] /= total


@helper
def fill_repertoires(
    mechanisms: Mechanisms, cut: int, repertoires: Repertoires, folded: Floats
) -> None:
    """All repertoires under a cut. Each mechanism's are the product of two smaller ones'."""
    cause, scale, bias, effect = repertoires
    sets, n = mechanisms.forecast.shape
    for entry in range(START[sets]):
        cause[0, entry] = 1.0
    for unit in range(n):
        inputs = surviving(mechanisms.inputs, cut, unit)
        for units in range(sets):
            kept = units & inputs
            effect[units, unit] = mechanisms.forecast[kept, unit]
            factor, pack = mechanisms.likelihood[unit, START[kept] :], PACK[PACK[units, kept]]
            out = cause[1 << unit, START[units] :]
            for state in range(1 << SIZE[units]):
                out[state] = factor[pack[state]]
        for rest in range(1, 1 << unit):
            out, first, second = cause[rest | 1 << unit], cause[rest], cause[1 << unit]
            for entry in range(START[sets]):
                out[entry] = first[entry] * second[entry]

    for purview in range(sets):
        for mechanism in range(sets):
            scale[mechanism, purview] = marginals(
                cause[mechanism, START[purview] :], purview, folded, bias[mechanism, purview]
            )


@helper
def marginals(weights: Floats, purview: int, folded: Floats, bias: Floats) -> float:
    """Write the purview's marginals less ½ into `bias`; return the factor that normalises."""
    states = 1 << SIZE[purview]
    total = 0.0
    for state in range(states):
        folded[state] = weights[state]
        total += weights[state]
    scale = 1.0 / total
    while purview:
        states >>= 1
        on = 0.0
        for state in range(states):
            on += folded[2 * state + 1]
            folded[state] = folded[2 * state] + folded[2 * state + 1]
        bias[LOWEST[purview]] = on * scale - 0.5
        purview &= purview - 1
    return scale
