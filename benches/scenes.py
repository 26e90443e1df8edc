"""What happens to the sources on their way into a test mixture, and how a stem is scored."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import signal

Signal = NDArray[np.floating]


def levelled(samples: Signal) -> Signal:
    return samples * (0.05 / np.sqrt(samples @ samples / samples.size))


def improvement(stem: Signal, mixture: Signal, source: Signal) -> float:
    """The gain in SI-SDR, which for signals of zero mean depends only on their correlation."""

    def si_sdr(estimate: Signal) -> float:
        explained = np.corrcoef(estimate, source)[0, 1] ** 2
        return float(10 * np.log10(explained / (1 - explained)))

    return si_sdr(stem) - si_sdr(mixture)


def turns(tracks: list[Signal], rate: int) -> list[Signal]:
    """Each source in turn for 3 s, starting 0.5 s before the one before it stops."""
    seconds, cycle = np.arange(tracks[0].size) / rate, 2.5 * len(tracks)
    gates = [np.interp((seconds - 2.5 * n) % cycle, [0, 0.01, 2.99, 3], [0, 1, 1, 0]) for n in range(len(tracks))]
    return [track * gate * (seconds >= 2.5 * n) for n, (track, gate) in enumerate(zip(tracks, gates, strict=True))]


def quiet(tracks: list[Signal], rate: int) -> list[Signal]:
    """Turns, with the first source 10 dB down."""
    return [track / (np.sqrt(10) if n == 0 else 1) for n, track in enumerate(turns(tracks, rate))]


def room(tracks: list[Signal], rate: int) -> list[Signal]:
    """A bright microphone in a room that rings for 0.3 s, 6 dB under the direct sound."""

    def heard(seed: int, track: Signal) -> Signal:
        response = np.random.default_rng(seed).normal(size=rate * 3 // 10) * np.geomspace(1, 1e-3, rate * 3 // 10)
        response[: rate * 3 // 1000] = 0
        response[0] = 2 * np.linalg.norm(response)
        return levelled(signal.oaconvolve(track, np.convolve(response, [1, -0.6]))[: track.size])

    return [heard(seed, track) for seed, track in enumerate(tracks)]


def phone(tracks: list[Signal], rate: int) -> list[Signal]:
    """The telephone band."""
    sections = signal.iirfilter(6, (300, 3400), fs=rate, output="sos")
    return [levelled(signal.sosfilt(sections, track)) for track in tracks]


CHANGES: dict[str, Callable[[list[Signal], int], list[Signal]]] = {
    "none": lambda tracks, _: tracks,
    **{change.__name__: change for change in (turns, quiet, room, phone)},
}
