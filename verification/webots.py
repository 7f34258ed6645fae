"""How far exported vehicles stray from our paths when their wheels must grip a floor.

uv run --with mujoco python -m verification.webots [--runs N] [--tick MS] [--figure FILE]

Each vehicle is evolved and exported. MuJoCo builds the exported world, and the exported controller
drives it from both starts. Fails if a vehicle evolved for smoothness strays by more than 5 cm.
"""

import argparse
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from animatry.engine import Evaluator, draw
from animatry.evolution import Controller, Genetic
from animatry.export.webots import SIDES, expected_path, to_webots
from animatry.tasks.vehicles import LAMP, WALL, Vehicle
from verification import webots_stand_in
from verification.webots_mujoco import Body

TYPES = ("2A", "2B", "3A", "3B")
PENALTIES = {"paper's": 0.0, "smooth": 0.01}  # on roughness
GENERATIONS = 1001
TOLERANCE = 0.05  # m, root mean square: about the robot's radius


class Trial(NamedTuple):
    """One vehicle's scores, and its paths as (starts, steps + 1, 2)."""

    mse: float
    roughness: float
    ours: np.ndarray
    mujoco: np.ndarray

    @property
    def gaps(self):
        return np.linalg.norm(self.mujoco - self.ours, axis=-1)[:, 1:]

    @property
    def distance(self):
        return np.sqrt(np.mean(self.gaps**2))


def evolve(task, penalty, seed):
    """The best network, and its mean scores."""
    evaluator, episodes = Evaluator(task), draw(task, None, 0)
    search = Genetic().start(2, 2, Controller(hidden=4, biases=False), seed=seed)
    for _ in range(GENERATIONS):
        scores = evaluator.evaluate(search.ask(), episodes)
        search.tell(-(scores["mse"] + penalty * scores["roughness"]).mean(axis=1))
    [best], _ = search.best()
    scores = {name: x.mean() for name, x in evaluator.evaluate(best, episodes).items()}
    return best.replace(about={"task": {"name": "vehicle"} | task.model_dump()}), scores


def trial(task, penalty, seed, tick):
    network, scores = evolve(task, penalty, seed)
    with tempfile.TemporaryDirectory() as folder:
        worlds = [to_webots(network, Path(folder, side), side=side) for side in SIDES]
        paths = [webots_stand_in.run(w, partial(Body, tick=tick), task.steps) for w in worlds]
    ours = [expected_path(network, task, side) for side in SIDES]
    return Trial(scores["mse"], scores["roughness"], np.array(ours), np.array(paths))


def plot(trials, file):
    figure = Figure(figsize=(13, 6.4), layout="constrained")
    axes = figure.subplots(len(PENALTIES), len(TYPES), sharex=True, sharey=True)
    for ax, ((fitness, kind), runs) in zip(axes.flat, trials.items(), strict=True):
        ours = ax.plot(*np.concatenate([run.ours for run in runs]).T, color="#999999", lw=2.5)
        theirs = ax.plot(*np.concatenate([run.mujoco for run in runs]).T, color="#D55E00", lw=0.7)
        lamp = ax.plot(*LAMP[:2], "*", color="#0072B2", ms=10)
        ax.set(title=f"{kind}, {fitness} fitness", xlabel="x (m)", ylabel="y (m)", aspect="equal")
        ax.set(xlim=(-WALL, WALL), ylim=(-WALL, WALL))
        ax.label_outer()
    axes[0, 0].legend([ours[0], theirs[0], lamp[0]], ["animatry", "MuJoCo", "lamp"], frameon=False)
    figure.savefig(file, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10, help="of each type and fitness")
    parser.add_argument("--tick", type=float, default=0.5, help="MuJoCo's time step, in ms")
    parser.add_argument("--figure", type=Path, help="a file for a plot of the paths")
    options = parser.parse_args()

    print("| Fitness | Type | Ours to ideal | Roughness | MuJoCo to ours | Worst | Widest gap |")
    print("|---" * 7 + "|")
    trials = {}
    for (fitness, penalty), kind in product(PENALTIES.items(), TYPES):
        seeds = [(TYPES.index(kind), run) for run in range(options.runs)]
        runs = [trial(Vehicle(type=kind), penalty, seed, options.tick) for seed in seeds]
        trials[fitness, kind] = runs
        distances = [run.distance for run in runs]
        cells = [
            fitness,
            kind,
            f"{100 * np.median([run.mse**0.5 for run in runs]):.1f} cm",
            f"{np.median([run.roughness for run in runs]):.4f}",
            f"{100 * np.median(distances):.1f} cm",
            f"{100 * max(distances):.1f} cm",
            f"{100 * max(run.gaps.max() for run in runs):.1f} cm",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    if options.figure:
        plot(trials, options.figure)
    if max(run.distance for kind in TYPES for run in trials["smooth", kind]) > TOLERANCE:
        sys.exit(f"a smooth vehicle strayed by more than {100 * TOLERANCE:g} cm")


if __name__ == "__main__":
    main()
