"""The time of each feature, as a call and as a command, on a small input and a large one.

    uv run python -m benchmarks.features [--cpu] [WORD ...]

Everything is timed on its second use, when its kernels are compiled. A call is timed within a
process, and a command as a whole process. With words, only the features so named are timed.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import cache, partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import animatry
from animatry import information, measures, phi
from animatry.brains import Ctrnn, Markov
from animatry.report import draw_network
from animatry.tasks import Blocks, Reaching
from benchmarks.reaching import population
from benchmarks.tables import duration, row, table

FEATURES = []
QUIET = {"progress": False}
_numbers = count()


def feature(name, small, large, unit):
    """Enrol a function of a size, which gives a call, or a call and a command."""
    return lambda prepare: FEATURES.append((name, (small, large), unit, prepare))


def fresh(suffix=""):
    return f"out-{next(_numbers)}{suffix}"


def command(*arguments, **environment):
    """An argument that is a function is called for each use."""

    def call():
        words = [str(word() if callable(word) else word) for word in arguments]
        line, variables = [sys.executable, "-m", "animatry", *words], os.environ | environment
        subprocess.run(
            line, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=variables
        )

    return call


def cpu_time():
    return time.process_time() + sum(os.times()[2:4])


def timed(call, clock, warm=True):
    if warm:
        call()
    gc.collect()  # or a quick call may pay for the garbage of all those before it
    start = clock()
    call()
    return duration(clock() - start)


# Experiments


def sweep(conditions):
    file = Path(f"sweep-{conditions}.toml")
    rates = np.linspace(0.1, 0.9, conditions).round(3).tolist()
    file.write_text(
        'name = "sweep"\nruns = 5\ngenerations = 30\ntask = { name = "poles", steps = 200 }\n'
        f'optimiser.name = "ga"\ngrid.optimiser.mutated = {rates}\n'
    )
    return file


@cache
def finished(conditions):
    return animatry.run(sweep(conditions), fresh(), report=False, **QUIET).folder


@feature("`run` with its report, 5 runs of 30 generations each", 2, 24, "conditions")
def _(size):
    file = sweep(size)
    return lambda: animatry.run(file, fresh(), **QUIET), command("run", file, "--out", fresh)


@feature("`report`", 2, 24, "conditions")
def _(size):
    return partial(animatry.write_report, finished(size)), command("report", finished(size))


@feature("`load`, and the table of generations", 2, 24, "conditions")
def _(size):
    return lambda: animatry.load(finished(size)).generations


# Controllers


def network(connections):
    return population({30: 4, 256: 32}[connections], connections, 1)[0]


def arm(connections):
    network(connections).save(file := fresh(".json"))
    return file


@feature("`evaluate`, 100 episodes of reaching", 1, 1000, "networks")
def _(size):
    return partial(animatry.evaluate, Reaching(), population(4, 30, size))


@feature("`record`, 10 episodes of reaching", 1, 100, "networks")
def _(size):
    return partial(animatry.record, Reaching(), population(4, 30, size), episodes=10)


@feature("`Network.run`", 100, 100_000, "steps")
def _(size):
    return partial(network(30).run, np.zeros((size, 9)))


@feature("`replay`", 30, 256, "connections")
def _(size):
    file, gif = arm(size), partial(fresh, ".gif")
    return (
        lambda: animatry.replay(file, gif(), Reaching()),
        command("replay", file, "--task", "reaching", "--out", gif),
    )


@feature("`export` to Graphviz", 30, 256, "connections")
def _(size):
    file, dot = arm(size), partial(fresh, ".dot")
    return (
        lambda: animatry.export_network(file, to="dot", out=dot()),
        command("export", file, "--to", "dot", "--out", dot),
    )


@feature("`draw_network`", 30, 256, "connections")
def _(size):
    drawn = network(size)
    return lambda: draw_network(drawn, Figure().subplots())


for name, measure in {
    "count_loops": measures.count_loops,
    "modularity": lambda one: measures.modularity([one]),
    "lesion_table": partial(measures.lesion_table, Reaching()),
    "prediction": lambda one: measures.prediction(Reaching(), [one]),
    "predictability": lambda one: measures.predictability(Reaching(), [one]),
    "gaussian_integration": partial(measures.gaussian_integration, Reaching()),
}.items():
    feature(f"`{name}`", 30, 256, "connections")(lambda n, m=measure: partial(m, network(n)))


def animats(size):
    return Markov().random(2, 2, size, seed=0)


@feature("`controller_phi` of four neurons", 1, 100, "controllers")
def _(size):
    brains = Ctrnn(hidden=4).random(9, 2, size, seed=0)
    return partial(measures.controller_phi, Reaching(), brains)


@feature("`causal_structure`", 1, 100, "animats")
def _(size):
    return partial(measures.causal_structure, Blocks(), animats(size))


@feature("`action_causes`", 1, 100, "animats")
def _(size):
    return partial(measures.action_causes, Blocks(), animats(size))


# Φ of a TPM


def system(units):
    """A dense random TPM, a state, and both as a command takes them."""
    tpm = np.random.default_rng(units).uniform(0.05, 0.95, (2**units, units))
    np.savetxt(file := f"tpm-{units}.csv", tpm, delimiter=",")
    return tpm, (0,) * units, file, "0" * units


def of_a_state(call, *words, **options):
    def prepare(units):
        tpm, state, file, digits = system(units)
        line = command("phi", words[0], file, "--state", digits, *words[1:])
        return partial(call, tpm, state, **options, **QUIET), line

    return prepare


def of_a_transition(call, word):
    def prepare(units):
        tpm, state, file, digits = system(units)
        line = command("phi", word, file, "--before", digits, "--after", digits)
        return partial(call, tpm, state, state, **QUIET), line

    return prepare


feature("IIT 3.0", 3, 7, "units")(of_a_state(phi.iit3, "tpm"))
feature("IIT 4.0's structure", 3, 10, "units")(
    of_a_state(phi.iit4, "tpm", "--measure", "iit4_structure")
)
feature("Complexes", 3, 6, "units")(of_a_state(phi.complexes, "tpm", "--complexes"))
feature("The best grain", 3, 7, "units")(of_a_state(phi.best_grain, "best-grain"))
feature("Actual causes", 3, 9, "units")(of_a_transition(phi.actual, "actual"))
feature("The nexus", 3, 8, "units")(of_a_transition(phi.nexus, "nexus"))


@feature("Φ in every state", 3, 5, "units")
def _(size):
    tpm, _, file, _ = system(size)
    return partial(phi.all_states, tpm, **QUIET), command("phi", file)


# Recordings


def signals(samples, channels):
    noise = np.random.default_rng(samples).normal(size=(samples + 1, channels))
    return noise[1:] + np.roll(noise[:-1], 1, axis=1)


@feature("Φ of a recording of 4 channels", 1000, 1_000_000, "samples")
def _(size):
    np.savetxt(file := f"recording-{size}.csv", data := signals(size, 4), "%.4f", ",")
    return partial(phi.from_recording, data, **QUIET), command("phi", "recording", file)


@feature("A survey of two conditions", 4, 40, "subjects")
def _(size):
    frame = pd.DataFrame(signals(size * 4000, 3).round(4), columns=["Fz", "Cz", "Pz"])
    frame["subject"] = np.repeat(np.arange(size), 4000)
    frame["condition"] = np.tile(np.repeat(["awake", "asleep"], 2000), size)
    frame.to_csv(file := f"survey-{size}.csv", index=False)
    return (
        partial(phi.survey, frame, window=1000, **QUIET),
        command("survey", file, "--window", 1000, "--out", fresh),
    )


@feature("Transfer entropy", 1000, 1_000_000, "samples")
def _(size):
    return partial(information.transfer_entropy, *(signals(size, 2).T > 0).astype(int))


@feature("Φ* with its partition search", 8, 64, "channels")
def _(size):
    return partial(information.integration, signals(10_000, size), **QUIET)


@feature("ΦID of all pairs", 8, 64, "channels")
def _(size):
    return partial(information.phiid_pairs, signals(10_000, size), **QUIET)


def first_minutes(clock):
    animatry.new("starter")
    table("Command", "With nothing compiled", "Again")
    row("`--help`", "", timed(command("--help"), clock))
    for name, words in {
        "`check` of the starter": ("check", "starter/task.py"),
        "`run` of the starter": ("run", "starter/experiment.toml", "--out", fresh),
    }.items():
        call = command(*words, NUMBA_CACHE_DIR=fresh())
        row(name, timed(call, clock, warm=False), timed(call, clock, warm=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, and not wall time")
    options = parser.parse_args()
    clock = cpu_time if options.cpu else time.perf_counter
    warnings.simplefilter("ignore")
    if not options.words:
        first_minutes(clock)
    table("Feature", "Small; large", "Call", "Command")
    for name, sizes, unit, prepare in FEATURES:
        if options.words and not any(word in name for word in options.words):
            continue
        uses = [use if isinstance(use, tuple) else (use,) for use in map(prepare, sizes)]
        times = ["; ".join(timed(call, clock) for call in way) for way in zip(*uses, strict=True)]
        row(name, f"{sizes[0]:,}; {sizes[1]:,} {unit}", *times, *[""] * (2 - len(times)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
