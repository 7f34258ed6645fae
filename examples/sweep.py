"""Sweep a setting from Python: does hiding a near target change how an arm reaches?"""

import animatry
from animatry.evolution import Cma
from animatry.measures.statistics import compare
from animatry.tasks import Reaching

experiment = animatry.Experiment(
    name="occlusion",
    task=Reaching(steps=1500, hit_radius=10),
    optimiser=Cma(population=14),
    fitness="D + on_target",
    grid={"task.occlusion": [0, 40]},
    episodes=16,
    generations=20,  # a real study wants hundreds, and some thirty runs
    runs=3,
)
results = animatry.run(experiment)
print(compare(results.champions, "on_target").T)
