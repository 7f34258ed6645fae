"""IIT 4.0 straight from its definitions, by enumeration. It shares no code with the library.

Sets of units are sorted tuples, and a state of some units is a dict from unit to value.
"""

from functools import cache
from itertools import combinations, product
from math import isclose, log2, prod
from statistics import fmean

SIDES = ("cause", "effect")


def number(values, sizes=None):
    return sum(
        value * (prod(sizes[:place]) if sizes else 2**place) for place, value in enumerate(values)
    )


def subsets(units, least=1):
    return [c for size in range(least, len(units) + 1) for c in combinations(units, size)]


def set_partitions(items):
    if not items:
        yield []
        return
    for others in subsets(items[1:], 0):
        for rest in set_partitions([item for item in items[1:] if item not in others]):
            yield [(items[0], *others), *rest]


def greatest(items, key):
    scored = [(key(item), item) for item in items]
    top = max(score for score, _ in scored)
    return top, [
        item for score, item in scored if isclose(score, top, rel_tol=1e-13, abs_tol=1e-13)
    ]


def at_minimum_partition(losses):
    """From pairs of φ and the number of connections severed."""
    return max(greatest(losses, lambda pair: -pair[0] / pair[1])[1])[0]


class Candidate:
    """`tpm` is state-by-node, or with `sizes`, `tpm[unit][state][value]`."""

    def __init__(self, tpm, state, units, sizes=None):
        self.sizes, states = sizes or [2] * len(state), self.states
        self.units, self.present = tuple(units), {unit: state[unit] for unit in units}
        everyone = range(len(state))
        outside = [unit for unit in everyone if unit not in units]

        def t(unit, value, past):
            row = number([past[each] for each in everyone], self.sizes)
            if sizes:
                return tpm[unit][row][value]
            return tpm[row][unit] if value else 1 - tpm[row][unit]

        def evidence(w):
            return sum(prod(t(j, state[j], x | w) for j in everyone) for x in states(units))

        total = sum(map(evidence, states(outside)))
        posterior = [(w, evidence(w) / total) for w in states(outside)]
        held = [({unit: state[unit] for unit in outside}, 1)]

        @cache
        def probability(side, unit, value, known):
            free = [each for each in units if each not in dict(known)]
            background = posterior if side == "cause" else held
            return fmean(
                sum(weight * t(unit, value, x | dict(known) | w) for w, weight in background)
                for x in states(free)
            )

        self.probability = probability

    def states(self, units):
        values = product(*(range(self.sizes[unit]) for unit in reversed(units)))
        return [dict(zip(units, each[::-1], strict=True)) for each in values]

    def forward(self, side, mechanism, purview, z, linked=lambda earlier, later: True, m=None):
        m = m or {unit: self.present[unit] for unit in mechanism}
        before, after = (z, m) if side == "cause" else (m, z)
        return prod(
            self.probability(
                side, j, value, tuple((i, v) for i, v in before.items() if linked(i, j))
            )
            for j, value in after.items()
        )

    def selectivity(self, side, mechanism, purview, z):
        total = sum(self.forward(side, mechanism, purview, each) for each in self.states(purview))
        return self.forward(side, mechanism, purview, z) / total

    def gain(self, side, mechanism, purview, z, against):
        f = self.forward(side, mechanism, purview, z)
        return self.selectivity(side, mechanism, purview, z) * log2(f / against) if f else 0.0

    def specified(self, side, mechanism, purview):
        def information(z):
            if side == "cause":
                rivals = [self.forward(side, mechanism, purview, y) for y in self.states(purview)]
            else:
                rivals = [
                    self.forward(side, mechanism, purview, z, m=m) for m in self.states(mechanism)
                ]
            return self.gain(side, mechanism, purview, z, fmean(rivals))

        return greatest(self.states(purview), information)

    def loss(self, side, mechanism, purview, z, kept):
        q = self.forward(side, mechanism, purview, z, lambda i, j: (i, j) in kept)
        return max(0.0, self.gain(side, mechanism, purview, z, q))

    def cuts(self):
        """The connections that each cut keeps."""
        if len(self.units) == 1:
            return {frozenset()}
        return {
            frozenset(
                (i, j)
                for (a, out), (b, into) in product(zip(blocks, labels, strict=True), repeat=2)
                if a == b or (out == "inputs" and into == "outputs")
                for i, j in product(a, b)
            )
            for blocks in set_partitions(self.units)
            if len(blocks) > 1
            for labels in product(("inputs", "outputs", "both"), repeat=len(blocks))
        }

    def phi_s(self, pair):
        whole = self.units
        return at_minimum_partition(
            (
                min(
                    self.loss(side, whole, whole, z, kept)
                    for side, z in zip(SIDES, pair, strict=True)
                ),
                len(whole) ** 2 - len(kept),
            )
            for kept in self.cuts()
        )

    def small_phi(self, side, mechanism, purview, z):
        losses = []
        for parts in set_partitions([("m", i) for i in mechanism] + [("z", j) for j in purview]):
            halves = [[[u for k, u in part if k == kind] for kind in "mz"] for part in parts]
            if not any(len(m) == len(mechanism) and p for m, p in halves):
                order = -1 if side == "cause" else 1
                kept = {edge for half in halves for edge in product(*half[::order])}
                size = len(mechanism) * len(purview) - len(kept)
                losses.append((self.loss(side, mechanism, purview, z, kept), size))
        return at_minimum_partition(losses)

    def winners(self, side, mechanism):
        options = [
            (p, z) for p in subsets(self.units) for z in self.specified(side, mechanism, p)[1]
        ]
        return greatest(options, lambda option: self.small_phi(side, mechanism, *option))


def structures(winners, pair):
    """The distinctions for every choice among tied purviews. The largest purviews come first."""
    choices = {}
    for mechanism, sides in winners.items():
        congruent = [
            sorted(
                (set(z.items()) for _, z in options if z.items() <= state.items()),
                key=lambda z: (-len(z), sum(1 << unit for unit, _ in z)),
            )
            for (_, options), state in zip(sides, pair, strict=True)
        ]
        phi = min(value for value, _ in sides)
        if phi > 1e-13 and all(congruent):
            choices[mechanism] = list(product([phi], *congruent))
    return (dict(zip(choices, each, strict=True)) for each in product(*choices.values()))


def relations(found):
    """The φ of every relation, by its mechanisms."""
    values = {}
    for mechanisms in subsets(list(found)):
        (_, cause, effect), *others = group = [found[each] for each in mechanisms]
        shared = set.intersection(*(c | e for _, c, e in group)) if others else cause & effect
        if shared:
            values[mechanisms] = len(shared) * min(phi / len(c | e) for phi, c, e in group)
    return values


def iit4(tpm, state, units, sizes=None, ties="largest_purview"):
    """φ_s, the same under the 2026 revision, Φ, and each relation's and distinction's φ."""
    candidate = Candidate(tpm, state, units, sizes)
    informations, options = zip(*(candidate.specified(s, units, units) for s in SIDES), strict=True)
    informative = min(informations) > 1e-13
    phi_s, pairs = greatest(product(*options), lambda p: candidate.phi_s(p) if informative else 0)
    winners = {m: [candidate.winners(side, m) for side in SIDES] for m in subsets(units)}

    def big_phi(found):
        return sum(phi for phi, _, _ in found.values()) + sum(relations(found).values())

    def distinctions(pair):
        if ties == "largest_purview":
            return next(structures(winners, pair))
        return {"least_phi": min, "greatest_phi": max}[ties](structures(winners, pair), key=big_phi)

    phi, (pair, *_) = greatest(pairs, lambda pair: big_phi(distinctions(pair)))
    found = distinctions(pair)
    shares = [candidate.selectivity(s, units, units, z) for s, z in zip(SIDES, pair, strict=True)]
    revised = min(phi_s, *informations, -log2(max(shares))) if phi_s else 0
    return phi_s, revised, phi, relations(found), {m: d[0] for m, d in found.items()}
