"""Recordings, beside the command."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile
from conftest import ASSETS, CHECKOUT, NAMES, command, samples_of, si_sdr

import separate
from separate import Model, Refiner, SeparateWarning, Separator, Store

pytestmark = pytest.mark.filterwarnings("ignore::separate.SeparateWarning")
OLD_STORE = CHECKOUT / "tests/fixtures/store-1"


def assert_equals_command(result, *arguments):
    said = json.loads(command(*arguments, "--json", "--force", "--activity").stdout)
    assert set(result.stems) == set(said["stems"])
    for name, file in said["stems"].items():
        np.testing.assert_array_equal(result.stems[name], samples_of(file))
    lines = [f"{start:.3f}\t{end:.3f}\t{name}" for start, end, name in result.turns]
    assert lines == Path(said["activity"][0]).read_text().splitlines()
    assert result.refined == (said["quality"] == "best")


def test_speakers_are_found_as_the_command_finds_them(demo):
    steps = []
    result = separate.split(demo / "mixture.wav", speakers=2, quality="fast", progress=steps.append)
    assert (result.rate, result.files, list(Path().iterdir())) == (16_000, {}, [])
    assert any("speaker1 talks for" in notice for notice in result.notices)
    assert "separating" in {step.stage for step in steps}
    for stem, name in zip(result.stems.values(), NAMES, strict=True):
        assert si_sdr(stem, samples_of(demo / f"originals/{name}.wav")) > 15
    assert_equals_command(result, demo / "mixture.wav", "--speakers", 2, "--quality", "fast")


def test_labels_and_sources_are_learned_as_the_command_learns_them(demo):
    samples = samples_of(demo / "mixture.wav")[: 25 * 16_000]
    soundfile.write("talk.wav", samples, 16_000, "FLOAT")
    Path("labels.txt").write_text("0\t6\tanna\n8\t12\tbén\n", encoding="utf-8")
    result = separate.split(samples, 16_000, labels=[(0, 6, "anna"), (8, 12, "bén")], quality="fast")
    assert_equals_command(result, "talk.wav", "--labels", "labels.txt", "--quality", "fast")

    man = ASSETS / "man-examples.flac"
    result = separate.split("talk.wav", sources={"anna": [[0, 6]], "ben": man}, turns=False, quality="fast")
    assert_equals_command(result, "talk.wav", "-s", "anna=0-6", "-s", f"ben={man}", "--no-turns", "-q", "fast")


def test_the_store_is_the_commands(models, voices):
    Store().save(models[0])
    command("train", "man", ASSETS / "man-examples.flac")
    assert Store().names() == ["man", "woman"]
    assert Store().load("man").info == models[1].info

    soundfile.write("mix.wav", np.outer(sum(voices), [0.5, 0.3]), 16_000, "PCM_16")
    result = separate.split("mix.wav", models=["woman", models[1]], strength=0.8, rest=True)
    assert list(result.stems) == ["woman", "man", "rest"]
    assert_equals_command(result, "mix.wav", "--models", "woman,man", "--strength", 0.8, "--rest")

    man = Store().load("man")
    Store().remove("man")
    assert pickle.dumps(man) == pickle.dumps(models[1])


def test_a_refiner_serves_from_memory_as_from_the_store(voices, monkeypatch):
    store = Store(OLD_STORE)
    models, refiner = pickle.loads(
        pickle.dumps(([store.load(name) for name in NAMES], store.refiner(NAMES, causal=True)))
    )
    soundfile.write("mix.wav", sum(voices), 16_000, "FLOAT")
    assert separate.split("mix.wav", models=models, refiner=refiner).refined
    assert not separate.split("mix.wav", models=models, refiner=refiner, quality="fast").refined

    result = separate.split("mix.wav", models=models, refiner=store.refiner(NAMES))
    monkeypatch.setenv("SEPARATE_MODELS", str(OLD_STORE))
    assert_equals_command(result, "mix.wav", "--models", "woman,man", "--quality", "best")


def test_models_and_refiners_pickle_as_their_files(models):
    for thing in models[0], Store(OLD_STORE).refiner(NAMES):
        thing.save("file", force=True)
        assert Path("file").read_bytes() in pickle.dumps(thing)
        assert type(thing).open("file").info == pickle.loads(pickle.dumps(thing)).info == thing.info
        with pytest.raises(FileExistsError, match="force=True"):
            thing.save("file")


def test_a_pickle_of_the_first_release_opens():
    file = (OLD_STORE / "man.safetensors").read_bytes()
    pickled = b"\x80\x03cseparate\nModel\n)\x81B" + len(file).to_bytes(4, "little") + file + b"b."
    assert pickle.loads(pickled).name == "man"


def test_arrays_teach_what_their_file_does(models):
    samples, rate = separate.read(ASSETS / "man-examples.flac")
    assert Model.train("man", samples, rate).info["id"] == models[1].info["id"]


def test_a_stream_gives_the_stems_of_the_whole(models, voices):
    mixture = sum(voices)
    whole = separate.split(mixture, 16_000, models=models).stems
    separator = Separator(models, 16_000)
    blocks = [separator.push(block) for block in np.split(mixture, [0, 1, 700, 701, 30_000])]
    assert len(mixture) - sum(len(block["man"]) for block in blocks) <= separator.delay
    blocks.append(separator.finish())
    for name, voice in zip(NAMES, voices, strict=True):
        np.testing.assert_array_equal(np.concatenate([block[name] for block in blocks]), whole[name])
        assert si_sdr(whole[name], voice) > si_sdr(mixture, voice) + 4


def test_samples_keep_their_shape_and_full_scale(models, voices):
    integers = (sum(voices)[:16_000] * 16_000).astype(np.int16)
    for given in integers, integers[:, None], np.asfortranarray(np.stack([integers, -integers], axis=1)):
        stems = separate.split(given, 16_000.0, models=models).stems
        np.testing.assert_allclose(sum(stems.values()), given / 32_768, atol=1e-6, strict=False)
        assert stems["man"].shape == given.shape


def test_output_is_written_once(models, voices):
    def split(**more):
        return separate.split(sum(voices), 16_000, models=models, output="out", report=True, **more)

    result = split()
    assert result.files["man"] == Path("out/samples/man.wav").absolute()
    assert result.report.is_file()
    assert len(pickle.dumps(result)) < 10_000
    with pytest.raises(FileExistsError):
        split()
    np.testing.assert_array_equal(split(force=True).stems["man"], samples_of(result.files["man"]))


def test_a_doubt_is_a_warning_at_the_callers_line(models):
    noise = np.random.default_rng(0).normal(0, 0.1, 32_000) * np.sin(np.arange(32_000))
    with pytest.warns(SeparateWarning, match="^samples: this is unlike") as caught:
        result = separate.split(noise + np.sign(np.sin(np.arange(32_000) * 0.9)), 16_000, models=models)
    assert caught[0].filename == __file__
    assert str(caught[0].message) in result.notices


SOUND = np.random.default_rng(0).normal(0, 0.1, 16_000)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m: separate.split("absent.wav"), FileNotFoundError, "absent.wav"),
        (lambda m: separate.split(__file__), ValueError, "test_sound.py"),
        (lambda m: separate.split(ASSETS), IsADirectoryError, "each recording"),
        (lambda m: separate.split(SOUND), TypeError, "rate"),
        (lambda m: separate.split(SOUND, 10), ValueError, "10 Hz"),
        (lambda m: separate.split(SOUND, -1), ValueError, "rate: -1"),
        (lambda m: separate.split([], 8000), ValueError, "no samples"),
        (lambda m: separate.split([SOUND, SOUND], 8000), ValueError, r"samples\.T"),
        (lambda m: separate.split(SOUND * 1j, 8000), TypeError, "complex"),
        (lambda m: separate.split(SOUND * np.nan, 8000, models=m), ValueError, "^samples: .* NaN"),
        (lambda m: separate.split(SOUND, 8000, speakers=99), ValueError, "speakers"),
        (lambda m: separate.split(SOUND, 8000, speakers=2, labels=[(0, 1, "a")]), ValueError, "already say who"),
        (lambda m: separate.split(SOUND, 8000, quality="good"), ValueError, "fast, best"),
        (lambda m: separate.split(SOUND, 8000, models="nobody"), LookupError, "nobody"),
        (lambda m: separate.split(SOUND, 8000, models=[]), ValueError, "empty"),
        (lambda m: separate.split(SOUND, 8000, models=m[0]), ValueError, "rest=True"),
        (lambda m: separate.split(SOUND, 8000, labels=[(0, 1, "a\n1\t2\tb")]), ValueError, "line break"),
        (lambda m: separate.split(SOUND, 8000, refiner=Store(OLD_STORE).refiner(NAMES)), ValueError, "other models"),
        (lambda m: Separator(m, 8000, 2).push(SOUND), ValueError, "1 channels"),
        (lambda m: Model.train("quiet", np.zeros(16_000), 8000), ValueError, "quiet"),
        (lambda m: Model.open(__file__), ValueError, "not a model"),
        (lambda m: Refiner.train([model.without_audio() for model in m]), ValueError, "no copy"),
    ],
)
def test_bad_input_names_its_cause(models, call, error, cause):
    with pytest.raises(error, match=cause):
        call(models)


def test_the_command_has_its_name_and_its_exit_status():
    assert command("--version").stdout.split() == ["separate", separate.__version__]
    assert [command(argument, check=False).returncode for argument in ("absent.wav", "--nonsense")] == [1, 2]


@pytest.mark.parametrize("arguments", [["edit"], ["edit", "talk.wav", "--port", "80"], ["play", "talk.wav"]])
def test_a_command_that_the_wheel_lacks_is_not_taken_for_a_recording(arguments):
    refused = command(*arguments, check=False)
    assert refused.returncode == 2 and "cargo install" in refused.stderr


def test_a_levelled_mix_and_a_named_transcript_are_the_same_in_memory_and_in_files(demo):
    Path("words.vtt").write_text("WEBVTT\n\n00:02.000 --> 00:03.500\nHello\n\n00:50.000 --> 00:51.000\nBye\n")
    settings = {"names": ["anna", "ben"], "quality": "fast", "level": True, "transcript": "words.vtt"}
    held = separate.split(demo / "mixture.wav", **settings)
    assert "<v anna>Hello" in held.transcript
    assert set(held.loudness) == {"anna", "ben"}
    assert held.levelled.std() > sum(held.stems.values()).std()
    for is_second in (False, True):
        written = separate.split(demo / "mixture.wav", output="out", resume=True, **settings)
        assert (written.resumed, written.transcript, written.speakers) == (is_second, held.transcript, held.speakers)
        np.testing.assert_array_equal(written.levelled, held.levelled)


def test_microphones_are_channels_or_files(demo):
    voices = np.stack([samples_of(demo / f"originals/{name}.wav") for name in NAMES], axis=1)
    heard = voices + 0.3 * np.roll(voices[:, ::-1], 50, axis=0)
    for name, samples in zip(NAMES, heard.T, strict=True):
        soundfile.write(f"{name}.wav", samples, 16000, "FLOAT")
    files = [f"{name}.wav" for name in NAMES]
    for result in separate.split(heard, 16000, microphones=True, names=NAMES), separate.split(files, microphones=True):
        assert all(si_sdr(result.stems[name], voice) > 25 for name, voice in zip(NAMES, voices.T, strict=True))
    with pytest.raises(TypeError, match="microphones=True"):
        separate.split(files)
