"""Ask whether an evolved arm really predicts, and which of its inputs it needs."""

from pathlib import Path

from animatry import load_controller
from animatry.measures import lesion_table, prediction
from animatry.tasks import Reaching

arm = load_controller(Path(__file__).with_name("best_predictor.json"))
print(prediction(Reaching(), [arm], episodes=100).T)
print(lesion_table(Reaching(), arm, score="on_target", parts=["memory", "input"]).to_string())
