import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import separate

CHECKOUT = Path(__file__).parents[3]
ASSETS = CHECKOUT / "assets"
NAMES = ["woman", "man"]


def command(*arguments, check=True):
    """Runs the command that came with the wheel."""
    program = Path(sys.executable).with_name("separate")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=check)


def samples_of(path):
    return soundfile.read(path, dtype="float32")[0]


def si_sdr(estimate, truth):
    target = truth * (estimate @ truth) / (truth @ truth)
    return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))


def low_rank(shape=(60, 40), rank=3, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    clean = random.gamma(0.7, size=(shape[0], rank)) @ random.gamma(0.7, size=(rank, shape[1]))
    return clean + noise * random.random(shape)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SEPARATE_MODELS", os.fspath(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of the demo, with a conversation in `mixture.wav` and its true tracks in `originals`."""
    folder = tmp_path_factory.mktemp("demo")
    command("demo", "-o", folder)
    return folder / "separate-demo"


@pytest.fixture(scope="session")
def models():
    return [separate.Model.train(name, ASSETS / f"{name}-examples.flac") for name in NAMES]


@pytest.fixture(scope="session")
def voices():
    """Two voices at 16 kHz, of one length."""
    tracks = [samples_of(ASSETS / f"{name}-test.flac") for name in NAMES]
    return [track[: min(map(len, tracks))] for track in tracks]
