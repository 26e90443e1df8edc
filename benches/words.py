#!/usr/bin/env python3
"""Prints how many words a speech recogniser loses from each stem, and how many of the other person's it finds there.

    pip install -r benches/requirements.txt torch transformers
    words.py target/release/separate FOLDER --late 3

The folder holds a folder for each English call, with one side in a.flac and the other in b.flac. The words that were
said are taken from Whisper's transcripts of those sides, so they are model-labelled.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from conversations import FRAME_RATE, Turns, levelled_sides
from scenes import Signal

MODEL = "openai/whisper-base"
MODEL_RATE = 16_000
WINDOW_SECONDS = 25
WAYS = {
    "`--quality fast`": ["--quality", "fast"],
    "The default": [],
    "`--strength gentle`": ["--strength", "gentle"],
    "`--strength hard`": ["--strength", "hard"],
}
Words = list[str]


class Recogniser:
    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained(MODEL)
        self.model = WhisperForConditionalGeneration.from_pretrained(MODEL)

    def transcribe(self, sound: Signal, rate: int) -> list[Words]:
        """The words in each window of the sound."""
        samples, window = resample_poly(sound, MODEL_RATE, rate), WINDOW_SECONDS * MODEL_RATE
        windows = [samples[start : start + window] for start in range(0, samples.size, window)]
        features = self.processor(windows, sampling_rate=MODEL_RATE, return_tensors="pt").input_features
        with torch.autocast("cpu", torch.bfloat16):
            tokens = self.model.generate(features, language="en", task="transcribe", max_new_tokens=130)
        texts = self.processor.batch_decode(tokens, skip_special_tokens=True)
        return [re.findall(r"[a-z']+|\d", text.lower()) for text in texts]


def unmatched(heard: Words, said: Words) -> Words:
    """The words that were heard and are left over when the two are lined up."""
    changes = SequenceMatcher(None, heard, said, autojunk=False).get_opcodes()
    return [word for kind, start, end, _, _ in changes if kind != "equal" for word in heard[start:end]]


def count(heard: Words, own: Words, other: Words) -> Counter[str]:
    strange = unmatched(heard, own)
    found, leaked = len(heard) - len(strange), len(strange) - len(unmatched(strange, other))
    return Counter(said=len(own), lost=len(own) - found, leaked=leaked)


def stems(binary: Path, sides: Signal, turns: Turns, rate: int) -> Iterator[tuple[str, list[Signal]]]:
    """Each way's name, and its stems in the order of the sides."""
    mixture = sides.sum(axis=0)
    yield "The mixture", [mixture, mixture]
    yield "Cutting by the true turns", list(mixture * np.repeat(turns, rate // FRAME_RATE, axis=1))
    for way, flags in WAYS.items():
        with tempfile.TemporaryDirectory() as scratch:
            soundfile.write(f"{scratch}/call.wav", mixture, rate, "FLOAT")
            command = [str(binary), f"{scratch}/call.wav", "--names", "one,two", *flags, "-o", scratch]
            subprocess.run(command, check=True, capture_output=True)
            one, two = (soundfile.read(f"{scratch}/call/{name}.wav")[0] for name in ("one", "two"))
        yield way, [one, two] if one @ sides[0] > two @ sides[0] else [two, one]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--late", type=int, default=0, help="seconds to delay one side by, so that they overlap more")
    arguments = parser.parse_args()
    recogniser, totals = Recogniser(), defaultdict[str, Counter[str]](Counter)
    for call in sorted(path.parent for path in arguments.folder.glob("*/a.flac")):
        sides, turns, rate = levelled_sides(call, arguments.late)
        said = [recogniser.transcribe(side, rate) for side in sides]
        for way, tracks in stems(arguments.binary.resolve(), sides, turns, rate):
            for track, own, other in zip(tracks, said, said[::-1], strict=True):
                for window in zip(recogniser.transcribe(track, rate), own, other, strict=True):
                    totals[way] += count(*window)
    print("| Track | Own words lost | The other's words leaked |\n|---|---|---|")
    for way, total in totals.items():
        print(f"| {way} | {total['lost'] / total['said']:.1%} | {total['leaked'] / total['said']:.1%} |")
    print(f"\n{total['said']} words were said.")


if __name__ == "__main__":
    main()
