import cmaes
import numpy as np
from threadpoolctl import threadpool_limits

from animatry.evolution import Cma, Controller
from tests.evolution.helpers import as_bytes, evolve

LINEAR = Controller(hidden=0, biases=False)


def ellipsoid(population):
    weights = population.weight.reshape(len(population), -1)
    return -np.square((weights - 1).cumsum(axis=1)).sum(axis=1)


def test_it_is_the_librarys_own_loop(monkeypatch):
    """So no part of the library's state is lost between generations."""
    seeds, reseed = [], cmaes.CMA.reseed_rng
    monkeypatch.setattr(cmaes.CMA, "reseed_rng", lambda *a: (seeds.append(a[1]), reseed(*a)))
    search = Cma(population=10).start(6, 1, LINEAR)
    library = cmaes.CMA(np.zeros(6), 0.5, population_size=10)
    for _ in range(20):
        networks = search.ask()
        reseed(library, seeds[-1])
        samples = np.array([library.ask() for _ in range(10)])
        np.testing.assert_array_equal(networks.weight, samples.ravel())
        search.tell(ellipsoid(networks))
        library.tell(list(zip(samples, -ellipsoid(networks), strict=True)))


def test_it_converges_and_then_starts_afresh():
    search = Cma(population=12).start(3, 1, LINEAR)
    sigma, best = [], []
    for _ in range(300):
        evolve(search, 1, lambda networks: 1e-20 * ellipsoid(networks))
        sigma.append(search.log()["sigma"])
        best.append(search.best()[1][0])
    assert max(best) > -1e-35
    assert max(sigma[np.argmin(sigma) :]) > 0.1


def test_many_genes_get_a_diagonal_covariance_that_stays_positive():
    search = evolve(Cma(population=2000).start(130, 1, LINEAR), 2, ellipsoid)
    variances = search.state["strategy_C"]
    assert variances.shape == (130,)
    assert variances.min() > 0


def test_blas_threads_do_not_change_the_bits():
    def result(threads):
        with threadpool_limits(threads):
            search = Cma(population=8, covariance="full").start(300, 1, LINEAR)
            return as_bytes(evolve(search, 3, ellipsoid).state)

    assert result(1) == result(2)
