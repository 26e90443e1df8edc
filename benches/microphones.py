#!/usr/bin/env python3
"""Prints how clean the tracks of `--microphones` are, and what an hour costs, for docs/performance.md.

    microphones.py target/release/separate --rooms ROOMS TALK...

Each TALK is a folder with one side of a talk in a.flac and the other in b.flac. ROOMS holds impulse responses, of which
the first four are used. The hour is timed by GNU time.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import oaconvolve, resample_poly

from conversations import FRAME_RATE, speech
from scenes import Signal

SCENES = ["15 dB down", "8 dB down", "noise", "the room changes", "people sway"]
HOUR_RATE = 48_000


def sides(talk: Path) -> tuple[Signal, int]:
    """Equally loud, and one 3 s late, so that they overlap often."""
    (one, rate), (other, _) = (soundfile.read(talk / name) for name in ("a.flac", "b.flac"))
    step = rate // FRAME_RATE
    length = min(one.size, other.size) // step * step
    both = [one[:length], np.roll(other[:length], 3 * rate)]
    return np.array([0.05 * side / side[speech(side, rate).repeat(step)].std() for side in both]), rate


def from_afar(voice: Signal, rate: int, room: Path, down: float) -> Signal:
    response, own_rate = soundfile.read(room, always_2d=True)
    response = resample_poly(response[:, 0], rate, own_rate)
    response = np.concatenate([np.zeros(3 * rate // 1000), response[np.abs(response).argmax() :]])
    heard: Signal = oaconvolve(voice, response)[: voice.size]
    return heard * float(10 ** (-down / 20) * voice.std() / heard.std())


def record(voices: Signal, rate: int, rooms: list[Path], scene: str) -> tuple[Signal, Signal]:
    """What each microphone hears, and what it would hear without the other person."""
    own, bleeds, seconds = voices.copy(), [], np.arange(voices.shape[1]) / rate
    if scene == "noise":
        own += np.random.default_rng(0).normal(scale=0.05 * 10 ** (-25 / 20), size=own.shape)
    for person, other in enumerate(voices[::-1]):
        here, there = (from_afar(other, rate, room, 15 if scene == "15 dB down" else 8) for room in rooms[person:4:2])
        if scene == "the room changes":
            here = np.where(seconds < seconds[-1] / 2, here, there)
        if scene == "people sway":
            angle = 0.6 + 0.5 * np.sin(0.7 * seconds + person) + 0.4 * np.sin(1.9 * seconds)
            here = np.cos(angle) * here + np.sin(angle) * there
            here = np.interp(seconds + 0.0002 * np.sin(1.3 * seconds + person), seconds, here)
        bleeds.append(here)
    return own + np.array(bleeds), own


def clearness(track: Signal, own: Signal) -> float:
    """The signal-to-error ratio in decibels, counted up to 40."""
    return min(float(10 * np.log10(np.sum(own**2) / (np.sum((track[: own.size] - own) ** 2) + 1e-20))), 40)


def score(binary: Path, talks: list[Path], rooms: list[Path], scene: str, folder: Path) -> None:
    scores = []
    for voices, rate in map(sides, talks):
        heard, own = record(voices, rate, rooms, scene)
        # As the channels of one file, they cannot be moved against their voices.
        soundfile.write(folder / "talk.wav", heard.T, rate, "FLOAT")
        subprocess.run([binary, "talk.wav", "--microphones", "--force"], cwd=folder, check=True, capture_output=True)
        for person in range(2):
            gated = heard[person] * speech(voices[person], rate).repeat(rate // FRAME_RATE)
            track = soundfile.read(folder / f"separated/talk/speaker{person + 1}.wav")[0]
            scores.append([clearness(each, own[person]) for each in (heard[person], gated, track)])
    raw, gate, ours = np.array(scores).T
    print(f"{scene:18}{raw.mean():6.1f}{gate.mean():6.1f}{ours.mean():6.1f}{(ours - gate).min():12.1f}", flush=True)


def time_an_hour(binary: Path, talks: list[Path], rooms: list[Path], folder: Path) -> None:
    """The second recorder starts 5 s late, and its clock is 100 parts in a million fast."""
    parts = [resample_poly(voices[:, : 60 * rate], HOUR_RATE, rate, axis=1) for voices, rate in map(sides, talks)]
    heard = np.hstack([record(part, HOUR_RATE, rooms, "8 dB down")[0] for part in parts])
    heard = heard[:, : heard.shape[1] // 10_000 * 10_000]
    tracks = [heard[0], np.roll(resample_poly(heard[1], 10_001, 10_000), -5 * HOUR_RATE)]
    for name, track in zip(("a.wav", "b.wav"), tracks, strict=True):
        with soundfile.SoundFile(folder / name, "w", HOUR_RATE, 1, "PCM_24") as file:
            while file.frames < 3600 * HOUR_RATE:
                file.write(track[: 3600 * HOUR_RATE - file.frames])
    command = [str(binary), "a.wav", "b.wav", "--microphones"]
    subprocess.run(["/usr/bin/time", "-f", "an hour: %e s, %M KiB", *command], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("talks", type=Path, nargs="+")
    parser.add_argument("--rooms", type=Path, required=True)
    arguments = parser.parse_args()
    binary, rooms = arguments.binary.absolute(), sorted(arguments.rooms.iterdir())
    print(f"{'':18}{'raw':>6}{'gate':>6}{'ours':>6}{'least lead':>12}")
    with tempfile.TemporaryDirectory() as folder:
        for scene in SCENES:
            score(binary, arguments.talks, rooms, scene, Path(folder))
        time_an_hour(binary, arguments.talks, rooms, Path(folder))


if __name__ == "__main__":
    main()
