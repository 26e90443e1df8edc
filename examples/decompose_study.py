#!/usr/bin/env python3
"""Scores `separate decompose` on a mixture of two recordings, with and without its priors.

    decompose_study.py target/release/separate first.flac second.flac [--seeds 5] [-- "FLAGS" "FLAGS" ...]

The recordings are mixed at equal level. Each component goes to the recording that it correlates with more, and the
score is the SI-SDR improvement of the two sums in dB, as a mean and standard deviation over the seeds.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

Signal = NDArray[np.floating]
SETTINGS = [
    "",
    "--smooth-time 100",
    "--smooth-frequency 100",
    "--smooth-time 100 --smooth-frequency 100",
]


def si_sdr(estimate: Signal, reference: Signal) -> float:
    """Scale-invariant signal-to-distortion ratio (Le Roux et al. 2019)."""
    target = reference * (estimate @ reference) / (reference @ reference)
    return float(10 * np.log10((target @ target) / ((estimate - target) @ (estimate - target))))


def score(folder: Path, sources: Signal) -> float:
    """Groups the components in a folder by the sources."""
    components = np.stack([soundfile.read(path)[0] for path in sorted(folder.glob("component-*.wav"))])
    owners = (components @ sources.T).argmax(1)
    mixture = sources.sum(0)
    # A source that is given no component is scored on the mixture.
    sums = [components[owners == index].sum(0) if index in owners else mixture for index in range(len(sources))]
    return float(
        np.mean([si_sdr(s, source) - si_sdr(mixture, source) for s, source in zip(sums, sources, strict=True)])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("separate")
    parser.add_argument("recordings", nargs=2)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--rank", default="20")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_intermixed_args()
    (first, rate), (second, _) = (soundfile.read(path, always_2d=True) for path in arguments.recordings)
    length = min(len(first), len(second))
    sources = np.stack([first[:length].mean(1), second[:length].mean(1)])
    sources *= 0.05 / sources.std(1, keepdims=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        soundfile.write(folder / "mixture.wav", sources.sum(0), rate, "FLOAT")
        command = [
            arguments.separate,
            "decompose",
            str(folder / "mixture.wav"),
            "-o",
            scratch,
            "--force",
        ]
        for flags in arguments.settings or SETTINGS:
            scores = []
            for seed in range(arguments.seeds):
                options = [
                    "--rank",
                    arguments.rank,
                    "--seed",
                    str(seed),
                    *flags.split(),
                ]
                subprocess.run(command + options, check=True, stdout=subprocess.DEVNULL)
                scores.append(score(folder, sources))
            print(
                f"{flags or 'no prior':45} {np.mean(scores):5.2f} ± {np.std(scores):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
