"""The examples of `docs/python.md`, as they are written, and the promises that it makes of them."""

import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas
import pytest
import soundfile
from conftest import ASSETS, CHECKOUT, NAMES, command, samples_of, si_sdr
from distributed import Client
from sklearn.base import clone

import separate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def run_section(heading, names):
    page = (CHECKOUT / "docs/python.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for example in re.findall(r"```python\n(.*?)```", section, flags=re.DOTALL):
        exec(example, names)  # noqa: S102
    return names


def write_recordings(voices, count):
    Path("recordings").mkdir()
    for index in range(count):
        soundfile.write(f"recordings/{index}.wav", np.roll(voices[0], 8000 * index) + voices[1], 16_000, "FLOAT")
    return sorted(Path("recordings").resolve().iterdir())


def test_matrices():
    found = run_section("Matrices", {})
    X, hidden, clean = found["X"], found["hidden"], found["clean"]
    assert np.linalg.norm((found["filled"] - X)[hidden]) < 0.9 * np.linalg.norm((X.mean(0) - X)[hidden])
    assert found["unmixer"].n_components_ == 2
    assert np.mean((found["lower"] <= clean) & (clean <= found["upper"])) > 0.6
    assert np.std(found["mean"] - clean) < 0.1
    assert found["unmixer"].components_interval_.lower.shape == (2, 60)
    assert found["unmixer"].activations_interval_.upper.shape == (40, 2)
    np.testing.assert_allclose(found["proportions"].sum(axis=1), 1)


def test_recordings(demo):
    shutil.copy(demo / "mixture.wav", "talk.wav")
    for name in NAMES:
        shutil.copy(ASSETS / f"{name}-examples.flac", ".")
    found = run_section("Recordings", {"np": np})
    truth = samples_of(demo / "originals/woman.wav")
    assert si_sdr(found["anna"], truth) > 15
    assert si_sdr(found["again"].stems["anna"], truth) > 15
    unrefined = separate.split("talk.wav", models=found["models"]).stems["woman"]
    assert si_sdr(found["woman"], truth) > si_sdr(unrefined, truth)


def test_many_machines_give_the_results_of_one(models, voices):
    recordings, X = write_recordings(voices, 3), np.random.default_rng(0).gamma(0.5, size=(300, 20))
    found = {"separate": separate, "NMF": separate.NMF, "models": models, "X": X}
    try:
        run_section("Many machines", found)
    finally:
        found["client"].close()
    for recording, files in zip(recordings, found["files"], strict=True):
        for name, stem in separate.split(recording, models=models).stems.items():
            np.testing.assert_array_equal(samples_of(files[name]), stem)
    best = min((clone(start).fit(X) for start in found["starts"]), key=lambda fit: fit.reconstruction_err_)
    np.testing.assert_array_equal(found["best"].components_, best.components_)
    assert found["survey"] == {model.n_components: clone(model).fit(X).cophenetic_ for model in found["ranks"]}


def test_an_archive_on_a_cluster_gives_the_table_of_the_command_and_resumes(demo):
    Path("tapes").mkdir()
    talk, rate = soundfile.read(demo / "mixture.wav")
    for start in (0, 20):
        soundfile.write(f"tapes/{start}.wav", talk[start * rate :], rate)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        first, second = (run_section("An archive", {"separate": separate, "client": client}) for _ in range(2))
    assert [result.resumed for result in first["results"] + second["results"]] == [False, False, True, True]
    command(Path("tapes").resolve(), "--no-stems", "--speakers", 2, "-o", "by command")
    wanted = pandas.read_csv("by command/speakers.csv")
    pandas.testing.assert_frame_equal(second["table"], wanted, atol=0.02)
    assert not list(Path("tables").rglob("*.wav"))


def test_a_worker_that_dies_loses_no_finished_file(models, voices):
    recordings, stems, witness = write_recordings(voices, 4), Path("stems").resolve(), Path("died").resolve()
    # Long enough to be caught while its stems are being written.
    soundfile.write(recordings[3], np.tile(sum(voices), 100), 16_000, "FLOAT")

    def die_once(step):
        if step.stage == "separating" and step.done < step.total / 2 and step.total > 10**6 and not witness.exists():
            witness.write_text(" ".join(path.name for path in (stems / "3").iterdir()))
            os.kill(os.getpid(), signal.SIGKILL)

    settings = {"models": [model.without_audio() for model in models], "output": stems, "force": True}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        client.gather(client.map(separate.split, recordings[:3], **settings))
        finished = {path: path.read_bytes() for path in stems.rglob("*.wav")}
        results = client.gather(client.map(separate.split, recordings, progress=die_once, **settings))

    assert [name[-5:] for name in witness.read_text().split()] == [".part", ".part"]
    assert len(finished) == 6
    assert all(path.read_bytes() == content for path, content in finished.items())
    np.testing.assert_array_equal(results[3].stems["man"], separate.split(recordings[3], models=models).stems["man"])
