#!/usr/bin/env python3
"""Prints the quality and speed tables of docs/performance.md.

    tables.py target/release/separate RECORDINGS [--store DIR] [--tables quality,speed]

RECORDINGS has a folder for each source, with examples in train/ and other material in test.flac. Its scenes.json maps
a scene's name to {"mixes": ["a+b", ...]}, and may add "change" (see scenes.py), "short" (one minute of examples),
"rest" (only the first source is known) and "score" (the index of the one source that counts).
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import audio_peer
from scenes import CHANGES, Signal, improvement, levelled


@dataclass
class Bench:
    binary: Path
    recordings: Path
    store: Path
    scratch: Path

    def run(self, *arguments: object) -> float:
        start = time.perf_counter()
        env = {**os.environ, "SEPARATE_MODELS": str(self.store)}
        subprocess.run([self.binary, *map(str, arguments)], env=env, check=True, capture_output=True)
        return time.perf_counter() - start

    def examples(self, source: str) -> tuple[Signal, int]:
        parts = [soundfile.read(file) for file in sorted((self.recordings / source / "train").iterdir())]
        return np.concatenate([samples for samples, _ in parts]), parts[0][1]

    def test(self, source: str) -> tuple[Signal, int]:
        samples, rate = soundfile.read(self.recordings / source / "test.flac")
        return levelled(samples), rate

    def model(self, source: str, short: bool) -> str:
        name, audio = source, self.recordings / source / "train"
        if short:
            name, audio = f"{source}-short", self.scratch / "short.wav"
            samples, rate = self.examples(source)
            soundfile.write(audio, samples[: 60 * rate], rate)
        if not (self.store / f"{name}.safetensors").exists():
            self.run("train", name, audio)
        return name

    def score(self, scene: dict[str, Any], sources: list[str], quality: str) -> float:
        rate = self.test(sources[0])[1]
        tracks = CHANGES[scene.get("change", "none")]([self.test(source)[0] for source in sources], rate)
        mixture, rest = np.sum(tracks, axis=0), ["rest"] if scene.get("rest") else []
        names = [self.model(source, scene.get("short", False)) for source in (sources[:1] if rest else sources)]
        soundfile.write(self.scratch / "mix.wav", mixture, rate, "FLOAT")
        flags = ["--quality", quality, "--force", "-o", self.scratch, *(["--rest"] if rest else [])]
        self.run(self.scratch / "mix.wav", "--models", ",".join(names), *flags)
        stems = [soundfile.read(self.scratch / "mix" / f"{name}.wav")[0] for name in names + rest]
        gains = [improvement(stem, mixture, track) for stem, track in zip(stems, tracks, strict=True)]
        return gains[scene["score"]] if "score" in scene else float(np.mean(gains))


def quality(bench: Bench, scenes: dict[str, Any]) -> None:
    print("| Scene | fast | best |\n|---|---|---|")
    for name, scene in scenes.items():
        mixes = [mix.split("+") for mix in scene["mixes"]]
        fast, best = (np.mean([bench.score(scene, mix, tier) for mix in mixes]) for tier in ("fast", "best"))
        print(f"| {name} | {fast:.1f} | {best:.1f} |", flush=True)


def speed(bench: Bench, sources: list[str]) -> None:
    ours, theirs, bases = [], [], []
    for source in sources:
        ours.append(bench.run("train", source, bench.recordings / source / "train", "--force"))
        start = time.perf_counter()
        bases.append(audio_peer.train(*bench.examples(source)))
        theirs.append(time.perf_counter() - start)
    rows = {"train a source": (sum(ours) / len(ours), sum(theirs) / len(theirs))}

    rate, path = bench.test(sources[0])[1], bench.scratch / "long.wav"
    soundfile.write(path, sum(np.resize(bench.test(source)[0], 600 * rate) for source in sources), rate, "FLOAT")
    start = time.perf_counter()
    for index, stem in enumerate(audio_peer.separate(soundfile.read(path)[0], rate, bases)):
        soundfile.write(bench.scratch / f"{index}.wav", stem, rate, "FLOAT")
    peer = time.perf_counter() - start
    rows["separate ten minutes"] = bench.run(path, "-m", ",".join(sources), "-q", "fast", "-o", bench.scratch), peer

    print("| Job | separate | scikit-learn | Ratio |\n|---|---|---|---|")
    for job, (own, other) in rows.items():
        print(f"| {job} | {own:.2f} s | {other:.1f} s | {other / own:.0f}× |")
    for library, seconds in audio_peer.iteration_costs().items():
        print(f"One update of 10,000 frames, 320 bands and 256 atoms in {library}: {1000 * seconds:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--store", type=Path, help="keep models and refiners here between runs")
    parser.add_argument("--tables", default="quality,speed")
    arguments = parser.parse_args()
    scenes = json.loads((arguments.recordings / "scenes.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch, "store")
        bench = Bench(arguments.binary.resolve(), arguments.recordings, store, Path(scratch))
        if "quality" in arguments.tables:
            quality(bench, scenes)
        if "speed" in arguments.tables:
            speed(bench, next(iter(scenes.values()))["mixes"][0].split("+"))


if __name__ == "__main__":
    main()
