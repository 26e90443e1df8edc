"""Sound as arrays."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._listener import Listener

Samples = NDArray[np.float32]
PathLike = str | os.PathLike[str]


def read(path: PathLike, *, track: int | None = None) -> tuple[Samples, int]:
    """Return the samples and the rate of any recording or video that the command reads.

    The samples are `float32` with full scale at 1, of shape `(frames,)` for mono and otherwise `(frames, channels)`.
    `track` chooses an audio track of a video, counting from 1.
    """
    frames, rate = _native.read(path, {"track": track}, Listener(None))
    return (frames[:, 0] if frames.shape[1] == 1 else frames), rate


def as_rate(rate: float | None) -> float | None:
    """Some readers give a whole rate as a float."""
    return int(rate) if isinstance(rate, float) and rate.is_integer() else rate


def as_frames(samples: ArrayLike) -> Samples:
    """Frames by channels, in row-major order, with full scale at 1."""
    array: NDArray[Any] = np.asarray(samples)
    if array.ndim not in (1, 2):
        raise ValueError(f"samples must have the shape (frames,) or (frames, channels), not {array.shape}")
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "i" and size <= 4:
        array = array / np.float32(2 ** (8 * size - 1))
    elif kind == "u" and size == 1:
        array = array / np.float32(128) - 1
    elif kind != "f":
        raise TypeError(f"samples must be floating point, int8, int16, int32 or uint8, not {array.dtype}")
    return np.require(array if array.ndim == 2 else array[:, None], np.float32, ["C", "A"])


def as_recording(samples: ArrayLike, rate: int | None) -> Samples:
    """The same for a whole recording, which must have a rate."""
    frames = as_frames(samples)
    if rate is None:
        raise TypeError("samples need their rate")
    if len(frames) == 0:
        raise ValueError("there are no samples")
    if frames.shape[1] > len(frames):
        raise ValueError(f"samples must be frames by channels, and these are {frames.shape}; pass samples.T")
    return frames
