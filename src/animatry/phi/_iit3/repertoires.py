"""Cause and effect repertoires, of the intact system or under a cut."""

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.pointers import raw
from animatry.phi._iit3.vectors import WIDTH, keep, load, repeat, splat, store, total
from animatry.phi._iit3.workspace import Model, Work, spend
from animatry.phi._subsets import EMPTY, Floats
from animatry.phi._subsets.masks import bit_count, lowest, pack, union


@deferred_helper
def tabulate(model: Model, tpm: Floats, state: int) -> None:
    """Average each unit's TPM over every set of absent inputs. A cut then only masks the set."""
    n, starts, table = tpm.shape[1], raw(model.set_starts), raw(model.likelihood)
    for unit in range(n):
        inputs, on, own = model.inputs[unit], state >> unit & 1, model.unit_starts[unit]
        every = (1 << bit_count(inputs)) - 1
        top, states = own + starts[every], len(tpm)
        for past in range(states):
            table[top + past] = tpm[past, unit] if on else 1.0 - tpm[past, unit]
        for sender in range(n - 1, -1, -1):
            if not inputs >> sender & 1:
                states >>= 1
                _average(model.likelihood, top, top, states, 1 << sender)
        for kept in range(every - 1, -1, -1):
            # Every input below the lowest absent one is kept, so packing leaves its bit in place.
            bit = 1 << lowest(every ^ kept)
            source = own + starts[kept | bit]
            _average(model.likelihood, source, own + starts[kept], 1 << bit_count(kept), bit)
        units = 0
        for kept in range(every + 1):
            same = table[own + starts[kept] + pack(state, units)]
            model.forecast[units, unit] = same if on else 1.0 - same
            units = (units - inputs) & inputs


@deferred_helper
def _average(likelihood: Floats, source: int, target: int, states: int, bit: int) -> None:
    table = raw(likelihood)
    for state in range(states):
        off = source + state + (state & -bit)
        table[target + state] = 0.5 * (table[off] + table[off + bit])


@deferred_helper
def surviving(work: Work, cut: int, unit: int) -> int:
    """The units that still feed `unit` under the cut."""
    return int(work.inputs[unit] & (-1 if cut >> unit & 1 else ~cut))


@deferred_helper
def severs(work: Work, cut: int, senders: int, receivers: int) -> bool:
    return bool(union(work.inputs, receivers & ~cut) & senders & cut)


@deferred_helper
def vertices(purview: int) -> int:
    """The length of a repertoire over it."""
    return int(max(1 << bit_count(purview), WIDTH))


@deferred_helper
def onward(state: int, axes: int) -> int:
    """In a table over only some `axes` of a cube, the step from the place of the vector that
    starts at this state to the place of the next."""
    carry = (state + WIDTH) & -(state + WIDTH)
    back = 0 if axes & carry else 1 << bit_count(axes & carry - 1)
    return int((1 << bit_count(axes & WIDTH - 1)) - back)


@deferred_helper
def enter(work: Work, cut: int) -> None:
    """Set the scratch to a cut, and find every effect repertoire."""
    status, effect, forecast, parts = work.status[0], work.effect, work.forecast, work.parts
    status.cut = cut
    status.entered += 1
    for unit in range(len(work.live)):
        inputs = work.live[unit] = surviving(work, cut, unit)
        for part in range(len(parts)):
            effect[part, unit] = forecast[parts[part] & inputs, unit]
    spend(work, 20 + len(parts) * len(work.live))


@deferred_helper
def _weigh_by(work: Work, unit: int, kept: int, over: int, out: Floats, start: int) -> None:
    """Multiply weights over a set by a unit's likelihoods, given some of its inputs."""
    place = work.unit_starts[unit] + work.set_starts[pack(kept, work.inputs[unit])]
    axes, likelihood = pack(kept, over), work.likelihood
    for state in range(0, vertices(over), WIDTH):
        store(out, start + state, load(out, start + state) * repeat(load(likelihood, place), axes))
        place += onward(state, axes)
    spend(work, 10 + vertices(over) // 4)


@deferred_helper
def cause_repertoire(
    work: Work, cut: int, mechanism: int, purview: int, over: int, out: Floats
) -> None:
    """One cause repertoire under any cut, extended uniformly from its purview to the set `over`."""
    states, mass = vertices(over), splat(0.0)
    for state in range(0, states, WIDTH):
        store(out, state, splat(1.0))
    while mechanism:
        unit = lowest(mechanism)
        mechanism &= mechanism - 1
        _weigh_by(work, unit, purview & surviving(work, cut, unit), over, out, EMPTY)
    for state in range(0, states, WIDTH):
        mass = mass + load(out, state)
    scale = splat(1.0 / total(mass))
    for state in range(0, states, WIDTH):
        store(out, state, load(out, state) * scale)


@deferred_helper
def fill_factors(work: Work) -> None:
    """Lay out each unit's likelihoods over every purview, as `weights` needs them."""
    status, factors = work.status[0], work.factors
    if status.factored == status.entered:
        return
    status.factored = status.entered
    for entry in range(0, factors.size, WIDTH):
        store(factors, entry, splat(1.0))
    for unit in range(len(factors)):
        for purview in work.purviews:
            start = work.sets[purview].start
            _weigh_by(work, unit, purview & work.live[unit], purview, factors[unit], start)


@deferred_helper
def weights(work: Work, mechanism: int, purview: int, out: Floats) -> float:
    """A cause repertoire under the present cut, not yet normalised. Returns its mean."""
    factors, table, start = work.factors, work.table, work.sets[purview].start
    states, mass = vertices(purview), splat(0.0)
    for state in range(0, states, WIDTH):
        product, rest = splat(1.0), mechanism
        while rest:
            product = product * load(factors, lowest(rest) * table + start + state)
            rest &= rest - 1
        store(out, state, product)
        mass = mass + product
    spend(work, 20 + states * (6 + bit_count(mechanism)) // 16)
    return float(total(mass) / states)


@deferred_helper
def marginals(weights: Floats, purview: int, bias: Floats, start: int) -> None:
    """Write the purview's marginals less ½ from `bias[start]` on. It destroys the weights."""
    out, states, rest = raw(bias), vertices(purview), purview
    for _ in range(3):
        rest &= rest - 1
    # Fold the units beyond the third away, the lowest first, keeping on less off for each.
    while rest:
        states >>= 1
        lean = splat(0.0)
        for state in range(0, states, WIDTH):
            off, on = load(weights, 2 * state), load(weights, 2 * state + WIDTH)
            lean = lean + (on - off)
            store(weights, state, on + off)
        out[start + lowest(rest)] = total(lean)
        rest &= rest - 1
    last = load(weights, 0)
    scale = 0.5 / total(last)
    for on_lanes in (0xAA, 0xCC, 0xF0):
        if purview:
            lean = keep(last, on_lanes) - keep(last, ~on_lanes)
            out[start + lowest(purview)] = total(lean) * scale
            purview &= purview - 1
    while purview:
        out[start + lowest(purview)] *= scale
        purview &= purview - 1


@deferred_helper
def fill_bias(work: Work, mechanism: int) -> None:
    """Find the cause marginals of all a mechanism's parts, unless this cut has them already.

    A unit that a part does not hear is uniform and changes nothing for the others, so only the
    purviews within `work.heard` are filled.
    """
    fill_factors(work)
    bias, sets, entered = work.bias, work.sets, work.status[0].entered
    padded, part = bias.shape[2], mechanism
    for _ in range(1 << bit_count(mechanism)):
        row = sets[part].part
        if work.filled[row] != entered:
            work.filled[row] = entered
            purview = heard = work.heard[row] = union(work.live, part)
            for _ in range(1 << bit_count(heard)):
                start = (row * len(work.purviews) + sets[purview].purview) * padded
                for unit in range(0, padded, WIDTH):
                    store(bias, start + unit, splat(0.0))
                mean = weights(work, part, purview, work.first)
                if work.keeps:
                    place, scale = row * work.table + sets[purview].start, splat(1.0 / mean)
                    for state in range(0, vertices(purview), WIDTH):
                        store(work.kept, place + state, load(work.first, state) * scale)
                marginals(work.first, purview, bias, start)
                purview = (purview - 1) & heard
        part = (part - 1) & mechanism


@deferred_helper
def fetch(work: Work, part: int, purview: int, spare: int) -> tuple[int, int, float]:
    """Find weights in `work.kept` for a part whose bias is filled, or else put them in the first
    or the second `spare` room there. Returns their place, the units they are over, and their mean.
    """
    row = work.sets[part].part
    over = purview & work.heard[row]
    if work.keeps:
        spend(work, 8)
        return row * work.table + work.sets[over].start, over, 1.0
    place = spare * len(work.whole)
    return place, over, weights(work, part, over, work.kept[place:])
