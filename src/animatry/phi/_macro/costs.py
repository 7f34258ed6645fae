"""What the analysis of a grain is expected to take, in seconds of one core and in bytes."""

from collections.abc import Iterable

# To find the concepts of 0, 1, 2... macro units, and their distance from others.
_STRUCTURE = (0.0, 5e-7, 2e-6, 1e-5, 5e-5, 3.2e-4, 1.8e-3, 1e-2)
_GROWTH = 7.0


def structure_seconds(m: int) -> float:
    known = min(m, len(_STRUCTURE) - 1)
    return _STRUCTURE[known] * _GROWTH ** (m - known)


def tpm_seconds(n: int, boxes: Iterable[int] = (), steps: int = 1) -> float:
    """For one macro TPM of n micro units, in boxes of these sizes."""
    sizes = list(boxes) or [1] * n
    work = 0.0
    for size in sizes:
        seen = 2.0 ** (size + len(sizes) - 1)
        work += seen * (2 + n / 4) * (size if steps > 1 else 1) + 2.0 ** len(sizes) * n / 8
        work += (steps > 1) * (seen + (steps - 2) * 2.0**size) * (2.0**size / 4 + 4 * size)
    return 2e-7 + 7e-10 * work


def outline_seconds(n: int) -> float:
    """To set up a grain of n micro units and to rank its cuts."""
    return 5e-7 + 1e-9 * n * (n + 4) * 2.0**n


def size(n: int, m: int) -> float:
    """The memory of one thread, for n micro units in m macro units."""
    return 64 * (n + 4) * 2.0**n + 16 * 6.0**m + 400 * 4.0**m + 520 * m * 2.0**m
