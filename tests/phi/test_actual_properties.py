"""Actual causation against its plain twin, and against itself in other guises."""

import math

import numpy as np
import pytest

from animatry import phi
from animatry.phi._actual import costs, pace
from tests.phi.cases import KINDS, assert_links, flip, relabel, simulate
from tests.phi.plain_actual import Plain, subsets

ALL_KINDS = (*KINDS, "sparse")


def random_tpm(rng, n, kind):
    tpm = rng.random((2**n, n))
    if kind == "sparse":
        inputs = rng.integers(2**n, size=n)
        return tpm[np.arange(2**n)[:, None] & inputs, np.arange(n)]
    steps = {"counted": 5, "logic": 1}.get(kind)
    return np.round(tpm * steps) / steps if steps else tpm


def random_transition(seed, n, kind):
    tpm = random_tpm(np.random.default_rng([seed, n]), n, kind)
    return tpm, *map(tuple, simulate(tpm, 2, seed).tolist())


def sums(account):
    cut = account.irreducibility()
    return account.cause_alpha, account.effect_alpha, cut.both, cut.cause, cut.effect


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize(
    ("sources", "targets", "noised", "blocks"),
    [
        ((0, 1, 2), (1, 2, 3), False, math.inf),
        ((0, 1, 3), (0, 1, 2), True, 2),
        ((0, 1, 2, 3), (0, 2), False, math.inf),
        ((2,), (0, 1, 3), True, math.inf),
    ],
)
def test_an_account_and_its_irreducibility_are_the_twins(kind, sources, targets, noised, blocks):
    given = random_transition(len(sources) + noised, 4, kind)
    options = {"background": "noised"} if noised else {}
    options |= {"partitions": "two blocks"} if blocks == 2 else {}
    account = phi.actual(*given, None, sources, targets, **options)
    plain = Plain(*given, sources, targets, noised, blocks)
    assert_links(account.causes, plain.links("cause"))
    assert_links(account.effects, plain.links("effect"))
    assert sums(account)[2:] == pytest.approx(plain.irreducibility(), abs=1e-9)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_candidate_link_is_the_twins(kind):
    given = random_transition(1, 4, kind)
    account, plain = phi.actual(*given, sources=(0, 1, 3)), Plain(*given, (0, 1, 3), range(4))
    for sources in subsets((0, 1, 3)):
        for targets in subsets((0, 1, 2, 3)):
            for one in account.cause(targets, sources), account.effect(sources, targets):
                side, pair = one.direction, (one.occurrence, one.purview)
                assert one.ratio == pytest.approx(plain.ratio(side, *pair), abs=1e-9)
                assert one.alpha == pytest.approx(plain.alpha(side, *pair), abs=1e-9)
                kept = sum(plain.ratio(side, *block) for block in one.partition)
                assert kept == pytest.approx(one.partitioned_ratio, abs=1e-9)
                assert max(0, one.ratio - kept) == pytest.approx(one.alpha, abs=1e-9)
                assert sorted(u for own, _ in one.partition for u in own) == list(one.occurrence)

                state = given[1 if side == "cause" else 2]
                index = sum(state[unit] << bit for bit, unit in enumerate(one.purview))
                assert one.repertoire[index] / one.unconstrained[index] == pytest.approx(
                    2**one.ratio
                )


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("n", [2, 3, 4, 6])
def test_the_minimum_cut_loses_what_it_is_said_to(kind, n):
    for seed in range(6):
        account = phi.actual(*random_transition(seed, n, kind))
        cut, everything = account.irreducibility(), tuple(range(n))
        both, cause, effect = map(account.under_cut, (cut.cut, cut.cause_cut, cut.effect_cut))
        lost = (
            account.cause_alpha + account.effect_alpha - both.cause_alpha - both.effect_alpha,
            account.cause_alpha - cause.cause_alpha,
            account.effect_alpha - effect.effect_alpha,
        )
        assert lost == pytest.approx((cut.both, cut.cause, cut.effect), abs=1e-9)
        assert cut.cut != ((everything, everything),)
        assert all(targets != everything for _, targets in cut.cause_cut)
        assert all(sources != everything for sources, _ in cut.effect_cut)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("n", [3, 5, 6])
def test_renumbering_the_units_and_exchanging_on_and_off_change_nothing(kind, n):
    tpm, before, after = random_transition(2, n, kind)
    order = np.random.default_rng(n).permutation(n).tolist()
    account = phi.actual(tpm, before, after)
    moved = phi.actual(*relabel(tpm, before, order), relabel(tpm, after, order)[1])
    flipped = phi.actual(*flip(tpm, before, 1), flip(tpm, after, 1)[1])

    def described(links, names):
        def named(units):
            return frozenset(names[unit] for unit in units)

        return {(named(e.occurrence), frozenset(map(named, e.purviews))): e.alpha for e in links}

    for other, names in (moved, order), (flipped, range(n)):
        assert sums(other) == pytest.approx(sums(account), abs=1e-9)
        for side in "causes", "effects":
            wanted = described(getattr(account, side), range(n))
            assert described(getattr(other, side), names) == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("background", ["fixed", "noised"])
def test_the_nexus_lists_every_irreducible_part(kind, background):
    given, wanted = random_transition(3, 4, kind), {}
    for sources in subsets((0, 2, 3)):
        for targets in subsets(range(4)):
            account = phi.actual(*given, None, sources, targets, background=background)
            if value := account.irreducibility().both:
                wanted[sources, targets] = value
    found = phi.nexus(*given, sources=(0, 2, 3), background=background)
    assert {part[:2]: part.big_alpha for part in found.irreducible} == pytest.approx(wanted)
    assert found.account().irreducibility().both == pytest.approx(max(wanted.values()))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_shares_add_up_to_the_links(kind):
    tpm = random_tpm(np.random.default_rng(4), 6, kind)
    run = simulate(tpm, 8, 4)
    chain = phi.causal_chain(tpm, run, sensors=[1], motors=[0, 4])
    assert chain.shares.any()
    for back, step in enumerate(chain.steps, 1):
        account = phi.actual(tpm, run[-back - 1], run[-back], targets=step.targets)
        assert_links(step.causes, account.to_dict()["causes"])
        assert step.shares.sum() == pytest.approx(account.cause_alpha)
        assert step.shapley.sum() == pytest.approx(account.cause_alpha)


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_threads_and_short_steps_change_no_value(kind, monkeypatch):
    tpm, before, after = given = random_transition(5, 5, kind)
    run = simulate(tpm, 30, 5)

    def results(workers):
        account = phi.actual(*given, workers=workers)
        many = phi.accounts(tpm, run[:-1], run[1:], irreducibility=True, workers=workers)
        found = account, account.irreducibility(), phi.nexus(*given, workers=workers), many
        return [each.to_json() for each in found]

    at_once = results(1)
    monkeypatch.setattr(pace, "STEP", 5e-6)
    monkeypatch.setattr(pace, "_WORTH_A_THREAD", 0)
    monkeypatch.setattr(costs, "STEP", 5e-6)
    assert results(3) == at_once
    assert phi.accounts([tpm], [before], [after])[0].to_json() == at_once[0]
