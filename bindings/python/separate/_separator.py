"""Separating a stream, block by block."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._listener import Listener, Progress
from ._models import Models, Quality, Refiner, Store, as_store, native_models, native_refiner
from ._sound import PathLike, Samples, as_frames, as_rate

Strength = Literal["gentle", "normal", "hard"] | float

# Frames in one native call, which Ctrl-C cannot interrupt.
PIECE = 1 << 19


class Separator:
    """Separates a stream with known models. The stems do not depend on the sizes of the blocks.

    The arguments are those of `split`. Blocks have the shape `(frames, channels)`, or `(frames,)` for one channel.
    One separator serves one stream, and one thread at a time.
    """

    def __init__(
        self,
        models: Models,
        rate: int,
        channels: int = 1,
        *,
        refiner: Refiner | None = None,
        quality: Quality | None = None,
        rest: bool = False,
        strength: Strength = "normal",
        store: Store | PathLike | None = None,
        progress: Progress | None = None,
    ) -> None:
        options = {
            "rate": as_rate(rate),
            "channels": channels,
            "refiner": native_refiner(refiner),
            "quality": quality,
            "rest": rest,
            "strength": strength,
        }
        self._inner = _native.Separator(
            native_models(models, store), as_store(store)._inner, options, Listener(progress)
        )
        self._channels = channels
        self._flat = channels == 1

    @property
    def names(self) -> list[str]:
        """The stems' names: the models' in the order given, then `rest` if there is one."""
        return self._inner.names()

    @property
    def delay(self) -> int:
        """The most frames by which the output lags the input."""
        return self._inner.delay()

    def push(self, samples: ArrayLike) -> dict[str, Samples]:
        """Take a block, and return the part of each stem that it completes. NaN and infinity count as zero."""
        frames = as_frames(samples)
        if frames.shape[1] != self._channels:
            raise ValueError(f"the block has {frames.shape[1]} channels, and the separator has {self._channels}")
        self._flat = np.ndim(samples) == 1
        pieces = [self._inner.push(frames[start : start + PIECE]) for start in range(0, max(len(frames), 1), PIECE)]
        return self._named([np.concatenate(parts) for parts in zip(*pieces, strict=True)])

    def finish(self) -> dict[str, Samples]:
        """End the stream, and return the last of each stem. The separator is then as new."""
        return self._named(self._inner.finish())

    def _named(self, tracks: list[Samples]) -> dict[str, Samples]:
        return {name: track[:, 0] if self._flat else track for name, track in zip(self.names, tracks, strict=True)}
