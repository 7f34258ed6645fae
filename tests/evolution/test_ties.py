import numpy as np
import pytest

from animatry import Network
from animatry.evolution import Neat


@pytest.mark.parametrize(("ties", "connections"), [("smaller", 1), ("older", 2)])
def test_equally_fit_genomes_are_ranked_as_asked(ties, connections):
    links = [(0, 2, 1.0), (1, 2, 1.0)]
    networks = [Network.build(2, 1, links[:count]) for count in (2, 2, 1, 2)]
    search = Neat(ties=ties, population=4).start(2, 1, networks=networks)
    search.tell(np.zeros(len(search.ask())))
    assert search.best()[0][0].connections == connections
