from pathlib import Path

from animatry import Network, evaluate
from animatry.measures import prediction
from animatry.tasks import Reaching


def test_the_shipped_predictor_does_what_the_docs_say():
    network = Network.load(Path(__file__).parents[2] / "examples/best_predictor.json")
    scores = evaluate(Reaching(), network, episodes=1000, seed=2027)
    assert scores["5_hit"].mean() > 0.9
    assert scores["on_target"].mean() > 0.4
    assert prediction(Reaching(), [network])["predictive"].item() == 1
