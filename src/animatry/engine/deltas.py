"""Arrays with a first axis of frames, packed as the changes from each frame to the next."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry import memory


def is_still(frames: NDArray[Any]) -> bool:
    """Whether every frame has the bits of the first."""
    bits = _bits(frames)
    if not bits.strides[0]:
        return True
    # Most things that move end elsewhere, which spares a look at the other frames.
    return bool((bits[-1:] == bits[:1]).all() and (bits == bits[:1]).all())


def once_if_still(frames: NDArray[Any]) -> NDArray[Any]:
    return frames[:1] if is_still(frames) else frames


def pack(frames: NDArray[Any]) -> bytes:
    """Deflated differences of unsigned integers, all their lowest bytes first. Nothing is lost."""
    bits = _bits(frames)
    changes = np.array(bits, f"<u{bits.itemsize}", order="C")
    changes[1:] -= bits[:-1]
    planes = changes.reshape(-1, 1).view(np.uint8).T
    return zlib.compress(np.ascontiguousarray(planes).data, 4)


def unpack(packed: bytes, shape: Sequence[int], dtype: Any) -> NDArray[Any]:
    width = np.dtype(dtype).itemsize
    size = math.prod(shape) * width
    memory.require(3 * size, "this film", "Open it on a larger machine")
    planes = np.frombuffer(zlib.decompressobj().decompress(packed, size + 1), np.uint8)
    bits = planes.reshape(width, -1).T.copy().view(f"<u{width}").reshape(shape)
    for frame in range(1, len(bits)):  # several times as fast as cumsum along the first axis
        bits[frame] += bits[frame - 1]
    return np.asarray(bits.view(dtype))


def _bits(frames: NDArray[Any]) -> NDArray[Any]:
    return frames.view(f"u{frames.itemsize}")
