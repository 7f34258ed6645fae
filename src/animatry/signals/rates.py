"""Sampling rates, and lags or windows that are given as times."""

import math
import re
from datetime import timedelta
from numbers import Integral, Real

import numpy as np

# A number of samples, or a time such as "20 ms".
Duration = int | str | timedelta

SECONDS = {"us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0}

_TIME = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(SECONDS)})\s*", re.IGNORECASE)
_MOST_ROUNDING = 0.1  # The share of a time by which the nearest whole sample may miss it.
_SAME_RATE = 0.01  # A rate that comes from a column of rounded times is no surer than this.


def samples(duration: object, rate: float | None, name: str = "the lag") -> int:
    """A duration in samples. A bare number is always samples, and a time always has its unit.

    Args:
        rate: Samples a second, if that is known.
        name: What the duration is, for a message.
    """
    if isinstance(duration, str) and duration.strip().isdecimal():
        duration = int(duration)
    if isinstance(duration, np.timedelta64):  # which counts as a whole number
        duration = timedelta(seconds=float(duration / np.timedelta64(1, "s")))
    if isinstance(duration, Integral) and not isinstance(duration, bool) and int(duration) >= 1:
        return int(duration)
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else 0.0
    if isinstance(duration, str) and (match := _TIME.fullmatch(duration)):
        seconds = float(match[1]) * SECONDS[match[2].lower()]
    if not 0 < seconds < math.inf:
        raise ValueError(
            f'{name} must be a whole number of samples, 1 or more, or a time such as "20 ms", '
            f"not {duration!r}"
        )
    if rate is None:
        raise ValueError(
            f"{name} is {duration}, but the recording does not say how many samples it has a "
            "second: give rate= (--rate), or a number of samples"
        )
    exact = seconds * rate
    nearest = math.floor(exact + 0.5)
    if abs(nearest - exact) > _MOST_ROUNDING * exact:
        near = [f"{n} ({in_words(n, rate)})" for n in (math.floor(exact), math.ceil(exact)) if n]
        raise ValueError(
            f"{name} is {duration}, which at {rate:g} Hz is {exact:.3g} samples: give "
            + " or ".join(near)
        )
    return nearest


def in_words(count: int, rate: float) -> str:
    """The time that so many samples take."""
    seconds = count / rate
    return f"{1000 * seconds:.4g} ms" if seconds < 1 else f"{seconds:.6g} s"


def agreed(known: float | None, given: object) -> float | None:
    """The rate, from what the recording says and what its user does."""
    if given is None:
        return known
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 < float(given) < math.inf:
        raise ValueError(f"the rate must be a number of samples a second above 0, not {given!r}")
    if known is not None and not alike(known, float(given)):
        raise ValueError(f"the rate is given as {given} Hz, but the recording's is {known:g} Hz")
    return float(given)


def alike(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_SAME_RATE)


def shared(rates: list[float | None]) -> float | None:
    """The rate of recordings that go together, if all of them have one."""
    known = [rate for rate in rates if rate is not None]
    if known and not alike(min(known), max(known)):
        raise ValueError(
            f"the recordings are sampled at {min(known):g} Hz and at {max(known):g} Hz, so their "
            "lags and lengths cannot both match: resample them to one rate"
        )
    return known[0] if known and len(known) == len(rates) else None
