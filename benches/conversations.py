#!/usr/bin/env python3
"""Prints how well the turns of real conversations are found, for docs/performance.md.

    conversations.py target/release/separate FOLDER...

A folder holds calls, or meetings. A call is a folder with one side in a.flac and the other in b.flac. The sides are
levelled and summed, and their turns are taken from their own energy. A meeting is NAME.flac with its turns in NAME.rttm.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from scenes import Signal

FRAME_RATE = 50
Turns = NDArray[np.bool_]


@dataclass
class Conversation:
    name: str
    mixture: Signal
    rate: int
    turns: Turns


def speech(side: Signal, rate: int) -> Turns:
    """Frames within 30 dB of the loud ones. Pauses under 0.3 s count as speech, and sounds under 0.1 s do not."""
    step = rate // FRAME_RATE
    power = np.square(side[: side.size // step * step]).reshape(-1, step).mean(axis=1)
    loud = np.flatnonzero(power > np.quantile(power, 0.95) / 1000)
    frames = np.zeros(power.size, dtype=bool)
    for sound in np.split(loud, np.flatnonzero(np.diff(loud) > 0.3 * FRAME_RATE) + 1):
        if sound[-1] - sound[0] + 1 >= 0.1 * FRAME_RATE:
            frames[max(sound[0] - 3, 0) : sound[-1] + 4] = True
    return frames


def read_rttm(path: Path, frames: int) -> dict[str, Turns]:
    rows: dict[str, Turns] = {}
    for line in path.read_text().splitlines():
        fields = line.split()
        start, end = float(fields[3]), float(fields[3]) + float(fields[4])
        row = rows.setdefault(fields[7], np.zeros(frames, dtype=bool))
        row[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = True
    return rows


def conversations(folder: Path) -> Iterator[Conversation]:
    for call in sorted(path.parent for path in folder.glob("*/a.flac")):
        (a, rate), (b, _) = soundfile.read(call / "a.flac"), soundfile.read(call / "b.flac")
        sides = [a[: b.size], b[: a.size]]
        turns = np.array([speech(side, rate) for side in sides])
        spoken = [np.flatnonzero(np.repeat(row, rate // FRAME_RATE)) for row in turns]
        mixture = sum(0.05 * side / side[where].std() for side, where in zip(sides, spoken, strict=True))
        yield Conversation(call.name, np.asarray(mixture), rate, turns)
    for labels in sorted(folder.glob("*.rttm")):
        mixture, rate = soundfile.read(labels.with_suffix(".flac"))
        rows = read_rttm(labels, mixture.size * FRAME_RATE // rate)
        yield Conversation(labels.stem, mixture, rate, np.array(list(rows.values())))


def measure(binary: Path, talk: Conversation, scratch: Path) -> str:
    """The cells of one row of the table."""
    soundfile.write(scratch / "talk.wav", talk.mixture, talk.rate, "FLOAT")

    def separate(speakers: object) -> subprocess.CompletedProcess[str]:
        flags = [
            "--speakers",
            str(speakers),
            "--quality",
            "fast",
            "--activity",
            "--json",
            "--force",
            "-o",
            str(scratch),
        ]
        return subprocess.run([binary, scratch / "talk.wav", *flags], check=False, capture_output=True, text=True)

    people, frames = talk.turns.shape
    counted = len(json.loads(separate("auto").stdout)["stems"])
    told = separate(people)
    if told.returncode:
        return f"{people} | {counted} | refused | | | | "
    rows = read_rttm(scratch / "talk/activity.rttm", frames)
    found = np.array([row for name, row in rows.items() if not name.startswith("(")])

    shared = talk.turns.astype(int) @ found.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    error = (np.maximum(talk.turns.sum(axis=0), found.sum(axis=0)).sum() - right) / talk.turns.sum()
    overlap, claimed = talk.turns.sum(axis=0) > 1, found.sum(axis=0) > 1

    def share(of: Turns) -> str:
        return f"{(overlap & claimed).sum() / of.sum():.0%}" if of.sum() >= FRAME_RATE else "–"

    warned = "yes" if json.loads(told.stdout)["doubts"] else "no"
    seconds = overlap.sum() / FRAME_RATE
    return f"{people} | {counted} | {error:.1%} | {seconds:.1f} s | {share(claimed)} | {share(overlap)} | {warned}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    print("| Recording | People | `auto` finds | Error | Overlap | Precision | Recall | Warned |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            for talk in conversations(folder):
                print(f"| {talk.name} | {measure(arguments.binary.resolve(), talk, Path(scratch))} |", flush=True)


if __name__ == "__main__":
    main()
