"""What signals hold, share, store and pass on.

Each signal is the samples of one channel, a (samples, channels) or (trials, samples, channels)
array, or a list of trials. NaN marks a missing value. Every function also takes the keywords of
`Options`: `estimator`, `bins`, `neighbours`, `exclude`, `prune`, `unit`, `surrogates`, `surrogate`,
`seed`, `data`, `axes`, `workers`, `progress`, `hours` and `gigabytes`.
"""

from typing import Unpack

from animatry.information import quantities
from animatry.information.estimation import estimate
from animatry.information.options import Keywords, Options
from animatry.information.series import Signal, lined_up
from animatry.information.value import Value


def entropy(signal: Signal, **options: Unpack[Keywords]) -> Value:
    """H(signal), of all its channels jointly. From "gaussian" or "ksg" it is differential entropy,
    which depends on the signal's units and can be negative."""
    if options.get("surrogates"):
        raise ValueError("entropy has no baseline, since it has no relation for surrogates to lose")
    return _value(quantities.entropy(), options, source=("the signal", signal))


def mutual_information(
    a: Signal, b: Signal, given: Signal = None, *, lag: int = 0, **options: Unpack[Keywords]
) -> Value:
    """I(a; b | given). b is taken `lag` samples after the others. Surrogates move a."""
    quantity = quantities.mutual_information(lag)
    return _value(quantity, options, source=("a", a), target=("b", b), given=("given", given))


def storage(signal: Signal, k: int = 1, *, delta: int = 1, **options: Unpack[Keywords]) -> Value:
    """Active information storage (Lizier et al. 2012): what a signal's last `k` values, `delta`
    samples apart, tell of its next."""
    return _value(quantities.storage(k, delta), options, source=("the signal", signal))


def transfer_entropy(
    source: Signal,
    target: Signal,
    k: int = 1,
    l: int = 1,  # noqa: E741
    *,
    delta: int = 1,
    lag: int = 1,
    given: Signal = None,
    **options: Unpack[Keywords],
) -> Value:
    """What the source's past tells of the target's next value, beyond the target's own past
    (Schreiber 2000). Surrogates move the source.

    Args:
        k, l: How many past values of the target and of the source are taken.
        delta: The samples between two of them.
        lag: The samples from the source's latest value to the target's next.
        given: Other sources, whose previous value joins the target's past. With a lag of 0, their
            present value does.
    """
    quantity = quantities.transfer_entropy(k, l, delta, lag)
    signals = {"source": ("the source", source), "target": ("the target", target)}
    return _value(quantity, options, **signals, given=("given", given))


def predictive_information(signal: Signal, k: int = 1, **options: Unpack[Keywords]) -> Value:
    """What a signal's last `k` values tell of its next `k`."""
    return _value(quantities.predictive_information(k), options, source=("the signal", signal))


def sensor_motor(
    sensors: Signal, motors: Signal, *, lag: int = 1, **options: Unpack[Keywords]
) -> Value:
    """What the sensors tell of the motors `lag` samples later (Edlund et al. 2011). Give 0 where a
    sample holds inputs beside the outputs that they caused, as in `animatry.record`."""
    quantity = quantities.mutual_information(lag, "sensor_motor")
    return _value(quantity, options, source=("sensors", sensors), target=("motors", motors))


def representation(
    world: Signal, memory: Signal, sensors: Signal, *, ahead: int = 0, **options: Unpack[Keywords]
) -> Value:
    """What memory tells of the world beyond what the sensors do (Marstaller, Hintze and Adami
    2013), now or `ahead` samples on. Surrogates move the world."""
    signals = {"target": ("world", world), "source": ("memory", memory)}
    return _value(quantities.representation(ahead), options, **signals, given=("sensors", sensors))


def _value(quantity: quantities.Quantity, keywords: Keywords, **roles: tuple[str, Signal]) -> Value:
    """Each of the quantity's signals comes with the name by which the caller knows it."""
    options = Options.of(keywords)
    given = {
        name: signal for name, signal in roles.values() if name != "given" or signal is not None
    }
    read = lined_up(given, options.data, options.axes)
    signals = {role: read[name] for role, (name, _) in roles.items() if name in read}
    return Value(**estimate(quantity, signals, options).as_value()).announced(3)
