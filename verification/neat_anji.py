"""The `anji` preset on XOR, beside 20 runs of ANJI 2.01 itself under the same settings.

python -m verification.neat_anji
"""

import sys

import numpy as np
from scipy.stats import fisher_exact, ttest_ind_from_stats

from animatry.evolution import Controller, Neat
from animatry.tasks import Xor
from verification.neat_protocols import scores

SEEDS = 200
TABLE_1 = Neat(preset="anji", max_hidden=200, max_connections=2000)
ITS_XOR = TABLE_1.replace(
    population=150,
    add_connection=0.01,
    add_neuron=0.005,
    remove_connection=0,
    weight_rate=0.8,
    weight_limit=500,
    common=0.04,
    threshold=0.2,
)
# Settings, whether recurrent, and ANJI's solved runs with the mean and SD of their generations.
CASES = {
    "ANJI's XOR settings": (ITS_XOR, False, (19, 44, 26)),
    "Table 1": (TABLE_1, True, (9, 41, 10)),
}


class XorWithConstant(Xor):
    """ANJI has no biases, so it is given a third input."""

    inputs = ("a", "b", "one")

    def sense(self, s):
        return [s.a, s.b, 1.0]


def generations(neat, recurrent, seed):
    """Until the summed squared error is at most 0.1; None after 100, or once genomes bloat."""
    search = neat.start(3, 1, Controller(recurrent=recurrent), seed=seed)
    while search.generation < 100 and (networks := search.ask()).connections.mean() <= 100:
        fitness = 4 - np.square(scores(XorWithConstant(), networks)["error"]).sum(axis=1)
        search.tell(fitness)
        if fitness.max() >= 3.9:
            return search.generation
    return None


def main():
    print("| Settings | ANJI: solved | Generations | Ours: solved | Generations | p |")
    print("|---" * 6 + "|")
    least = 1
    for name, (neat, recurrent, (solved, mean, deviation)) in CASES.items():
        ours = [g for seed in range(SEEDS) if (g := generations(neat, recurrent, seed))]
        ours_summed_up = np.mean(ours), np.std(ours, ddof=1), len(ours)
        p_solved = fisher_exact([[solved, 20 - solved], [len(ours), SEEDS - len(ours)]]).pvalue
        p_time = ttest_ind_from_stats(mean, deviation, solved, *ours_summed_up, False).pvalue
        print(
            f"| {name} | {solved}/20 | {mean} ± {deviation} | {len(ours)}/{SEEDS} "
            f"| {np.mean(ours):.0f} ± {np.std(ours, ddof=1):.0f} | {p_solved:.2f}, {p_time:.2f} |"
        )
        least = min(least, p_solved, p_time)
    if least < 0.01:
        sys.exit("the preset differs from ANJI")


if __name__ == "__main__":
    main()
