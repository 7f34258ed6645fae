"""Actual causation as it is defined, with every partition and every cut listed."""

import math
from functools import cache
from itertools import combinations, product

TIE = 1e-10


def subsets(units):
    return [part for size in range(1, len(units) + 1) for part in combinations(units, size)]


def divisions(units):
    """Every way to split the units into blocks."""
    if not units:
        yield []
        return
    for blocks in divisions(units[1:]):
        yield [units[:1], *blocks]
        for k, block in enumerate(blocks):
            yield [*blocks[:k], units[:1] + block, *blocks[k + 1 :]]


def families(own, others):
    """Blocks of `own`, each with those of the `others` that are handed to it."""
    for blocks in divisions(own):
        for owners in product(range(-1, len(blocks)), repeat=len(others)):
            yield [
                (block, tuple(u for u, owner in zip(others, owners, strict=True) if owner == k))
                for k, block in enumerate(blocks)
            ]


class Plain:
    def __init__(self, tpm, before, after, sources, targets, noised=False, most_blocks=math.inf):
        self.tpm, self.before, self.after = tpm, before, after
        self.sources, self.targets = tuple(sources), tuple(targets)
        self.held = [] if noised else [u for u in range(len(before)) if u not in sources]
        self.most_blocks = most_blocks
        self.chance, self.ratio = cache(self.chance), cache(self.ratio)

    def chance(self, target, known):
        """Of the target's later state, given pairs of a unit and its earlier value."""
        known = [*known, *((unit, self.before[unit]) for unit in self.held)]
        rows = [r for i, r in enumerate(self.tpm) if all(i >> u & 1 == on for u, on in known)]
        return sum(r[target] if self.after[target] else 1 - r[target] for r in rows) / len(rows)

    def ratio(self, direction, occurrence, purview, kept=None):
        def chance(target, units, values):
            pairs = zip(units, values, strict=True)
            seen = (pair for pair in pairs if kept is None or (pair[0], target) in kept)
            return self.chance(target, tuple(seen))

        if direction == "effect":
            was = [self.before[unit] for unit in occurrence]
            return sum(math.log2(chance(j, occurrence, was) / chance(j, (), ())) for j in purview)
        weights = {
            state: math.prod(chance(j, purview, state) for j in occurrence)
            for state in product((0, 1), repeat=len(purview))
        }
        was = tuple(self.before[unit] for unit in purview)
        return math.log2(weights[was] * len(weights) / sum(weights.values()))

    def alpha(self, direction, occurrence, purview, kept=None):
        parted = [
            sum(self.ratio(direction, *pair, kept) for pair in family)
            for family in families(occurrence, purview)
            if 2 <= len(family) <= self.most_blocks
        ]
        return max(0, self.ratio(direction, occurrence, purview, kept) - max([0, *parted]))

    def links(self, direction, kept=None):
        own, others = (self.sources, self.targets)[:: 1 if direction == "effect" else -1]
        found = []
        for occurrence in subsets(own):
            alphas = {z: self.alpha(direction, occurrence, z, kept) for z in subsets(others)}
            if (most := max(alphas.values())) > TIE:
                winners = [z for z, alpha in alphas.items() if alpha >= most - TIE]
                minimal = [z for z in winners if not any(set(o) < set(z) for o in winners)]
                found.append({"occurrence": occurrence, "alpha": most, "purviews": minimal})
        return found

    def irreducibility(self):
        """𝒜 of both kinds of link, of causes and of effects."""

        @cache
        def total(direction, kept):
            return sum(link["alpha"] for link in self.links(direction, kept))

        both, causes, effects = [], [], []
        for family in families(self.sources, self.targets):
            pairs = [pair for pair in family if pair[1]]
            kept = frozenset(edge for pair in pairs for edge in product(*pair))
            cause, effect = (total(d, None) - total(d, kept) for d in ("cause", "effect"))
            both += [cause + effect] * (pairs != [(self.sources, self.targets)])
            causes += [cause] * all(targets != self.targets for _, targets in pairs)
            effects += [effect] * all(sources != self.sources for sources, _ in pairs)
        return min(both), min(causes), min(effects)
