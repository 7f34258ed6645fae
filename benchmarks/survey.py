"""Time a survey against a hand-written loop of `from_recording` calls, on one core.

    python benchmarks/survey.py [--calibrate STUDIES [--unpaired]]

With --calibrate, count instead how often simulated studies give a difference.
"""

import argparse
import time
from itertools import product

import numpy as np
from scipy import signal, stats

from animatry import phi

QUIET = {"workers": 1, "progress": False}
WORK = [  # measure, channels, samples a window, subjects
    ("iit3", 3, 1_000, 4),
    ("iit3", 4, 1_000, 1),
    ("iit4", 4, 1_000, 4),
    ("iit4", 4, 100_000, 1),
]
STUDIES = {  # the memory and the coupling in the short condition and in the long one
    "No coupling": ((0.5, 0.0), (0.5, 0.0)),
    "Equal coupling": ((0.5, 0.3), (0.5, 0.3)),
    "No coupling, unequal memory": ((0.8, 0.0), (0.3, 0.0)),
    "Coupling of 0.3 and 0.2": ((0.5, 0.3), (0.5, 0.2)),
}


def ring(rng, samples, channels, memory, coupling):
    """Each channel remembers itself and follows its neighbour. Each Fourier mode does so alone."""
    modes = np.fft.fft(rng.normal(size=(channels, samples + 100)), axis=0)
    poles = memory + coupling * np.exp(-2j * np.pi * np.arange(channels) / channels)
    modes = [signal.lfilter([1], [1, -pole], own) for pole, own in zip(poles, modes, strict=True)]
    return np.fft.ifft(modes, axis=0).real.T[100:]


def loop(data, window, **options):
    return [
        phi.from_recording(values[start : start + window], lag=lag, **options, **QUIET).phi
        for values, lag in product(data.values(), (1, 2))
        for start in range(0, len(values), window)
    ]


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def speed():
    print("| Work | Loop, defaults | Loop, 19 surrogates, no interval | Survey, 19 surrogates |")
    print("|---|---|---|---|")
    rng = np.random.default_rng(0)
    for measure, channels, window, subjects in WORK:
        keys = product(range(subjects), (1, 2))
        data = {key: ring(rng, key[1] * window, channels, 0.5, 0.3) for key in keys}
        phi.from_recording(data[0, 1][:500], measure=measure, surrogates=19, resamples=0, **QUIET)
        _, usual = timed(loop, data, window, measure=measure)
        values, lean = timed(loop, data, window, measure=measure, surrogates=19, resamples=0)
        found, ours = timed(phi.survey, data, lags=(1, 2), window=window, measure=measure, **QUIET)
        np.testing.assert_array_equal(found.table.phi, values)
        work = f"{found.title}, {channels} channels, {len(values)} windows of {window:,}"
        print(f"| {work} | {usual:.2f} s | {lean:.2f} s | {ours:.2f} s |", flush=True)


def calibrate(studies):
    """Ten subjects, with two channels for 200 samples and for 1,000, at two lags."""
    print("| Study | Whole recordings, t test | Survey of Φ | Survey of the excess |")
    print("|---|---|---|---|")
    for number, (name, conditions) in enumerate(STUDIES.items()):
        rng, found = np.random.default_rng(number), []
        for _ in range(studies):
            data = {
                (subject, samples): ring(rng, samples, 2, *own)
                for subject in range(10)
                for samples, own in zip((200, 1000), conditions, strict=True)
            }
            whole = [phi.time_average(phi.estimate(v), **QUIET).phi for v in data.values()]
            # The tests would not use the long condition's later windows.
            result = phi.survey(data, lags=(1, 2), max_windows=1, surrogates=3, **QUIET)
            least = [result.compare(of).p_corrected.min() for of in ("phi", "excess")]
            found.append([stats.ttest_rel(whole[::2], whole[1::2]).pvalue, *least])
        rates = (np.array(found) <= 0.05).mean(axis=0)
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)


def unpaired(studies):
    """Five patients with one window of 200 samples, and ten controls with two."""
    print("| Study | Survey of the excess, unpaired |")
    print("|---|---|")
    for number, (name, conditions) in enumerate(STUDIES.items()):
        rng, found = np.random.default_rng(number), 0
        for _ in range(studies):
            data = {
                (f"{group}{subject}", group): ring(rng, 40 * size, 2, *own)
                for group, size, own in zip("pc", (5, 10), conditions, strict=True)
                for subject in range(size)
            }
            found += phi.survey(data, surrogates=3, **QUIET).tests.p_corrected.min() <= 0.05
        print(f"| {name} | {found / studies:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calibrate", type=int, metavar="STUDIES")
    parser.add_argument("--unpaired", action="store_true", help="calibrate two separate groups")
    asked = parser.parse_args()
    (unpaired if asked.unpaired else calibrate)(asked.calibrate) if asked.calibrate else speed()
