"""What every optimiser promises, with every selection and every kind of genome that it takes.

A new optimiser or selection joins by being listed here.
"""

import itertools

import numpy as np
import pytest

from animatry.brains import Brain, Gene
from animatry.evolution import (
    OPTIMISERS,
    SELECTIONS,
    ByteGenetic,
    Cma,
    Es,
    Genetic,
    MapElites,
    Neat,
    Novelty,
    Roulette,
    default_optimiser,
)
from docs.make_settings import meanings
from examples.own_optimiser.strategy import CrossEntropy
from tests.evolution.helpers import Point, Text, as_bytes, strings, through_a_file

CASES = {
    "neat": Neat(population=13),
    "anji": Neat(preset="anji", population=13),
    "ga": Genetic(population=13),
    "cma": Cma(population=13, batch=6),
    "diagonal cma": Cma(population=13, covariance="diagonal"),
    "es": Es(population=13),
    "roulette": Roulette(population=13),
    "byte-ga": ByteGenetic(population=13, point=0.05, duplication=0.3, deletion=0.3),
    "a user's": CrossEntropy(population=13),
}
CONTROLLERS = {"networks": None, "arrays": Point(), "bytes": Text()}
WAYS = {name: kind() for name, kind in SELECTIONS.items()} | {
    "centroids": MapElites(centroids=12),
    "threshold": Novelty(threshold=0.5, capacity=9),
}
PAIRINGS = [
    (name, kind, way)
    for (name, optimiser), way in itertools.product(CASES.items(), WAYS)
    for kind in optimiser.evolves
    if way in SELECTIONS or name == "neat"
]


class Case:
    def __init__(self, name, kind, way, noisy):
        self.optimiser, self.noisy = CASES[name], noisy
        self.controller, self.selection = CONTROLLERS[kind], WAYS[way]

    def start(self, **more):
        given = {"selection": self.selection, "objectives": 2, "behaviours": 2, "seed": 4}
        return self.optimiser.start(3, 2, self.controller, noisy=self.noisy, **given | more)

    def scores(self, search):
        """Each one's fitness, and two traits."""
        found = np.array(
            [(np.sin(x).sum(), x[::2].sum(), x[1::2].sum()) for x in strings(search.ask())]
        )
        found = found + self.noisy * np.random.default_rng(search.generation).normal(
            size=found.shape
        )
        return found[:, 0], found[:, 1:], found[:, 1:]

    def evolve(self, search, generations):
        for _ in range(generations):
            search.tell(*self.scores(search))
        return search


@pytest.fixture(
    params=[*itertools.product(PAIRINGS, [False, True])],
    ids=lambda x: "-".join(x[0]) + "-noisy" * x[1],
)
def case(request):
    return Case(*request.param[0], request.param[1])


def seen(search):
    """All that a search shows after a generation."""
    (best, fitness), shown = search.best(5), search.exhibited()
    arrays = (
        search.exhibits() | best.to_arrays("best") | (shown.to_arrays("shown") if shown else {})
    )
    arrays |= {"fitness": fitness, "best": search.best_ids(5), "living": search.living}
    arrays |= {
        "ids": search.ids,
        "parents": search.parents,
        "species": np.array(search.species() or ()),
    }
    return arrays


def test_everything_is_listed():
    assert {x.name: type(x) for x in CASES.values() if x.name in OPTIMISERS} == OPTIMISERS


@pytest.mark.parametrize("kind", [*OPTIMISERS.values(), *SELECTIONS.values()])
def test_settings_are_documented_and_survive_a_round_trip(kind):
    assert meanings(kind).keys() >= kind.model_fields.keys()
    assert kind(**kind().model_dump(mode="json")) == kind()


def test_a_resumed_search_has_the_bits_of_an_unbroken_one(case):
    unbroken, broken = case.start(), case.start()
    for generations in 1, 3, 4:
        broken.ask()  # work that the interruption loses
        broken = case.evolve(case.start(state=through_a_file(broken.state)), generations)
        resumed = case.start(state=broken.state)
        case.evolve(unbroken, generations)
        assert as_bytes(seen(resumed)) == as_bytes(seen(unbroken))
        assert (resumed.log(), resumed.notes()) == (unbroken.log(), unbroken.notes())
    assert as_bytes(broken.state) == as_bytes(unbroken.state)
    assert as_bytes(case.evolve(case.start(seed=5), 8).state) != as_bytes(unbroken.state)


def test_what_was_handed_out_or_in_never_changes(case):
    search, arrays, before = case.start(), {}, {}
    for generation in range(4):
        state, asked, told = search.state, search.ask(), case.scores(search)
        assert as_bytes(search.state) == as_bytes(state)
        own = state | asked.to_arrays("asked") | dict(enumerate(told))
        before[generation] = as_bytes(own)
        search.tell(*told)
        before[generation] |= as_bytes(shown := {f"shown {k}": x for k, x in seen(search).items()})
        arrays[generation] = own | shown
    case.evolve(search, 2)
    case.evolve(case.start(state=state), 2)
    assert {generation: as_bytes(x) for generation, x in arrays.items()} == before


def test_ids_name_genomes_and_the_fittest_is_offered_when_it_is_found(case):
    search, known, living, record = case.start(), {}, set(), -np.inf
    most = case.optimiser.evaluated(case.noisy, case.selection)
    for generation in range(10):
        asked, told = strings(search.ask()), case.scores(search)
        ids, parents = search.ids.tolist(), search.parents.tolist()
        assert len(set(ids)) == len(asked) <= most
        for own, pair, genes in zip(ids, parents, asked, strict=True):
            if own in known:
                assert own in living
            else:
                assert set(pair) <= {-1, *living, *ids}
                assert max(pair) < own
                assert pair[0] >= 0 or generation == 0
                assert pair[0] != pair[1] or pair[0] < 0
            assert known.setdefault(own, (genes.tolist(), pair)) == (genes.tolist(), pair)
        search.tell(*told)
        assert search.ids.tolist() == ids
        assert set(search.living) <= living | set(ids)
        living = set(search.living.tolist())

        (best, fitness), named = search.best(6), search.best_ids(6).tolist()
        assert len(set(named)) == 6
        assert set(named) <= living
        assert [known[i][0] for i in named] == [genes.tolist() for genes in strings(best)]
        assert (np.diff(fitness) <= 0).all()
        assert search.best()[1] == fitness[0]
        if told[0].max() > record:
            record = told[0].max()
            assert fitness[0] == record
        if not case.noisy:
            assert fitness.tolist() == [np.sin(x).sum() for x in strings(best)]
        if shown := search.exhibited():
            (column,) = (x for name, x in search.exhibits().items() if name.endswith("/ids"))
            assert [known[i][0] for i in column] == [genes.tolist() for genes in strings(shown)]


@pytest.mark.filterwarnings("error")
def test_constant_undefined_and_huge_scores_harm_nothing(case):
    search = case.start()
    for value in np.nan, 0.0, 0.0, np.inf, -1e300, 1e149, 1e-300, np.nan, 3.0:
        count = len(search.ask())
        traits = np.full((count, 2), value)
        traits[count // 2 :] = value if search.generation < 4 else 1.0
        search.tell(np.full(count, np.nan_to_num(value, posinf=1)), traits, traits)
        assert np.isfinite([*search.log().values(), *search.best(3)[1]]).all()
        if case.selection.needs_behaviour or case.selection.needs_objectives:
            undefined = not abs(value) < 1e150
            assert bool(search.log()["undefined"]) == undefined
            assert any("NaN" in note for note in search.notes()) == undefined
        search = case.start(state=search.state)


def test_saved_controllers_open_the_first_generation(case):
    saved, _ = case.evolve(case.start(), 2).best(3)
    search = case.start(seed=9, networks=saved)
    for old, new in zip(strings(saved), strings(search.ask()), strict=False):
        np.testing.assert_allclose(np.sort(new), np.sort(old), atol=1e-12)
    case.evolve(search, 2)


class Fixed(Brain):
    def genes(self, inputs, outputs):
        return {"w": Gene(3, 1, 1)}

    def step(self, g, s, x):
        return x


@pytest.mark.parametrize(("name", "kind"), [*itertools.product(CASES, CONTROLLERS)])
def test_an_impossible_pairing_is_refused_with_what_to_use(name, kind):
    optimiser, controller = CASES[name], CONTROLLERS[kind]
    usual = default_optimiser(controller)
    assert usual == {"networks": "neat", "arrays": "ga", "bytes": "byte-ga"}[kind]
    if kind not in optimiser.evolves:
        with pytest.raises(ValueError, match=f'evolves only .* use the optimiser "{usual}"'):
            optimiser.check(3, 2, controller)
    with pytest.raises(ValueError, match="nothing to evolve"):
        optimiser.check(3, 2, Fixed())


def test_controllers_and_states_of_another_kind_are_refused():
    networks, cohort = Genetic().start(3, 2).ask(), Point().random(3, 2)
    for controller, given in (Point(), networks), (None, cohort), (Point(size=5), cohort):
        with pytest.raises(ValueError, match="but the search evolves"):
            Genetic().start(3, 2, controller, networks=given)
    with pytest.raises(ValueError, match=r'but this is .* with selection "random"'):
        Genetic().start(3, 2, state=Genetic().start(3, 2).state, selection="random")


@pytest.mark.parametrize(
    ("way", "name"),
    [("pareto", "objectives"), ("novelty", "behaviour"), ("map-elites", "behaviour")],
)
def test_missing_or_misshapen_traits_are_named(way, name):
    with pytest.raises(ValueError, match=f"needs (a )?`{name}`"):
        Genetic().check(3, 2, selection=way)
    search = Genetic(population=4).start(3, 2, selection=way, objectives=2, behaviours=2)
    search.ask()
    with pytest.raises(ValueError, match=rf"needs tell\(fitness, {name}=...\)"):
        search.tell(np.zeros(4))
    with pytest.raises(ValueError, match=r"shape \(4, 2\), not \(2, 4\)"):
        search.tell(np.zeros(4), **{name: np.zeros((2, 4))})
