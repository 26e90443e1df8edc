#!/usr/bin/env python3
"""Prints how well the turns of real conversations are found, for docs/performance.md.

    conversations.py target/release/separate FOLDER...

A folder holds a folder for each recording. That has one side of a talk in a.flac and the other in b.flac, which are
levelled and summed, and whose turns are taken from their own energy. Or it has talk.* and its turns in truth.rttm.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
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


def levelled_sides(call: Path, late: int = 0) -> tuple[Signal, Turns, int]:
    """A call's two sides at one level, their turns, and their rate. The second side is `late` by so many seconds."""
    (a, rate), (b, _) = soundfile.read(call / "a.flac"), soundfile.read(call / "b.flac")
    step = rate // FRAME_RATE
    length = min(a.size, b.size) // step * step
    sides = np.array([a[:length], np.roll(b[:length], late * rate)])
    turns = np.array([speech(side, rate) for side in sides])
    return 0.05 * sides / sides.std(axis=1, where=np.repeat(turns, step, axis=1), keepdims=True), turns, rate


def conversations(folder: Path) -> Iterator[Conversation]:
    for call in sorted(path.parent for path in folder.glob("*/a.flac")):
        sides, turns, rate = levelled_sides(call)
        yield Conversation(call.name, sides.sum(axis=0), rate, turns)
    for labels in sorted(folder.glob("*/truth.rttm")):
        mixture, rate = soundfile.read(next(labels.parent.glob("talk.*")))
        rows = read_rttm(labels, len(mixture) * FRAME_RATE // rate)
        yield Conversation(labels.parent.name, mixture, rate, np.array(list(rows.values())))


def read_doubts(path: Path, frames: int) -> Turns:
    doubts = np.zeros(frames, dtype=bool)
    for start, end, name in (line.split("\t") for line in path.read_text().splitlines()):
        if name == "(doubtful)":
            doubts[round(float(start) * FRAME_RATE) : round(float(end) * FRAME_RATE)] = True
    return doubts


@dataclass
class Result:
    found: int
    error: float
    frames: Counter[str]

    def row(self, name: str, people: object) -> str:
        def share(part: str, whole: str) -> str:
            return f"{self.frames[part] / self.frames[whole]:.0%}" if self.frames[whole] >= FRAME_RATE else "–"

        overlaps = f"{share('hit', 'overlap')} | {share('hit', 'claimed')}"
        doubts = f"{share('caught', 'wrong')} | {share('doubted', 'all')}"
        return f"| {name} | {people} | {self.found or ''} | {self.error:.0%} | {overlaps} | {doubts} |"


def measure(binary: Path, talk: Conversation, scratch: Path) -> Result:
    soundfile.write(scratch / "talk.wav", talk.mixture, talk.rate, "FLOAT")
    flags = ["--quality", "fast", "--activity", "--force", "-o", str(scratch)]
    subprocess.run([binary, scratch / "talk.wav", *flags], check=True, capture_output=True)
    length = talk.turns.shape[1]
    found = np.array(list(read_rttm(scratch / "talk/activity.rttm", length).values()))
    doubts = read_doubts(scratch / "talk/activity.txt", length)

    true, given = linear_sum_assignment(talk.turns.astype(int) @ found.T, maximize=True)
    right = (talk.turns[true] & found[given]).sum(axis=0)
    speaking, heard = talk.turns.sum(axis=0), found.sum(axis=0)
    wrong = (speaking == 1) & (heard == 1) & (right == 0)
    counted = {
        "all": speaking >= 0,
        "overlap": speaking > 1,
        # Labels that mark no overlap cannot say that a claim is false.
        "claimed": (heard > 1) & (speaking > 1).any(),
        "hit": (speaking > 1) & (heard > 1),
        "wrong": wrong,
        "doubted": doubts,
        "caught": wrong & doubts,
    }
    error = (np.maximum(speaking, heard) - right).sum() / speaking.sum()
    return Result(len(found), error, Counter({name: int(frames.sum()) for name, frames in counted.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    print("| Recording | People | Found | Error | Overlaps found | Precision | Wrong speech in doubt | Time in doubt |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            results = []
            for talk in conversations(folder):
                results.append(measure(arguments.binary.resolve(), talk, Path(scratch)))
                print(results[-1].row(talk.name, len(talk.turns)), flush=True)
            frames = sum((result.frames for result in results), Counter[str]())
            print(Result(0, float(np.mean([result.error for result in results])), frames).row("All", ""))


if __name__ == "__main__":
    main()
