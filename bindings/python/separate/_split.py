"""The whole job on one recording."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._listener import Listener, Progress
from ._models import Effort, Models, Quality, Refiner, Store, as_store, native_models, native_refiner
from ._separator import Strength
from ._sound import PathLike, Samples, as_rate, as_recording

Labels = PathLike | Iterable[tuple[float, float, str]]
Place = PathLike | Sequence[tuple[float, float]]


class Turn(NamedTuple):
    """A stretch in which the source `name` is heard, in seconds."""

    start: float
    end: float
    name: str


class Speaker(NamedTuple):
    """How much one person speaks, as in a row of the command's `speakers.csv`."""

    speaker: str
    seconds: float
    turns: int
    overlap_seconds: float
    doubtful_seconds: float


@dataclass(eq=False)
class Separation:
    """What `split` found."""

    rate: int
    """Frames a second, as in the recording."""
    turns: list[Turn] = field(repr=False)
    """Who is heard when. Turns may overlap."""
    notices: list[str] = field(repr=False)
    """All that the command would have said. Those that are reasons for doubt were also warnings."""
    refined: bool
    """Whether a refiner was used."""
    files: dict[str, Path]
    """Each stem's file, if there was an `output`."""
    report: Path | None
    """The page to look at and listen to, if one was asked for."""
    speakers: list[Speaker] = field(repr=False)
    """How much each person speaks."""
    transcript: str | None = field(repr=False)
    """The text of the `transcript` with the speakers' names, if one was given."""
    loudness: dict[str, float] = field(repr=False)
    """Each voice's loudness in the recording in LUFS, if a `level` was asked for and this call measured it."""
    resumed: bool = field(repr=False)
    """Whether an earlier call had finished it, so that nothing was done."""
    _levelled: Path | Samples | None = field(repr=False)
    _flat: bool = field(repr=False)
    _frames: dict[str, Samples] = field(repr=False)

    @cached_property
    def stems(self) -> dict[str, Samples]:
        """Each source's samples, in the shape of the recording. They add up to it. Those of `microphones` are mono.

        With an `output`, they are read from `files` when they are first asked for.
        """
        stems = self._frames or {name: _native.read(file, {}, None)[0] for name, file in self.files.items()}
        return {name: frames[:, 0] if self._flat else frames for name, frames in stems.items()}

    @cached_property
    def levelled(self) -> Samples | None:
        """The mix in which every voice is equally loud, if a `level` was asked for."""
        frames = _native.read(self._levelled, {}, None)[0] if isinstance(self._levelled, Path) else self._levelled
        return frames[:, 0] if frames is not None and self._flat else frames


def split(
    recording: PathLike | Sequence[PathLike] | ArrayLike,
    rate: int | None = None,
    *,
    microphones: bool = False,
    speakers: int | Literal["auto"] | None = None,
    names: Sequence[str] | None = None,
    models: Models | None = None,
    labels: Labels | None = None,
    sources: Mapping[str, Place] | None = None,
    rest: bool = False,
    turns: bool | None = None,
    offline: bool = False,
    segmenter: PathLike | None = None,
    guide: Labels | None = None,
    refiner: Refiner | None = None,
    quality: Quality | None = None,
    effort: Effort = "normal",
    strength: Strength = "normal",
    seed: int = 0,
    track: int | None = None,
    fps: float | None = None,
    store: Store | PathLike | None = None,
    save: bool = False,
    stems: bool = True,
    level: float | bool = False,
    transcript: PathLike | None = None,
    output: PathLike | None = None,
    report: bool = False,
    force: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
) -> Separation:
    """Split a recording into a stem for each source, as the `separate` command does.

    With no source named, it finds the people who speak.

    Parameters
    ----------
    recording, rate
        A file of sound or video. Or samples and their rate: `(frames,)` or `(frames, channels)`, as floating point
        with full scale at 1, or as the integers of a WAV file.
    microphones
        Each channel is one person's microphone, or `recording` is a list of files or a folder with one for each. They
        are lined up, and each stem is a mono track without the other people. `names` are in their order.
    speakers, names
        How many people there are, with any in `models`, and what to call the others in order of first speech.
    models
        Sources that were learned before: `Model`s, names in the store, or files.
    labels
        A label file or transcript, or `(start, end, name)` in seconds. Each name is learned where it is alone.
    sources
        For each name, where it is heard alone: a file, a folder, or `(start, end)` pairs in the recording.
    rest
        Add a stem, `rest`, for what the sources do not explain.
    turns
        Give each solo turn whole to its speaker. The default does so for sources learned from the recording itself.
    offline, segmenter
        Turns are found with a pretrained network, which is downloaded once (6 MB; no sound is sent). `offline` never
        uses the network, and `segmenter` names a copy of that file.
    guide
        Like `labels`. Where it names one source alone, that source gets the sound whole.
    refiner
        One for `models`, in place of a stored one.
    quality, effort
        `"fast"` uses no refiner, and `"best"` trains one if need be, for as long as `effort` says. The default trains
        one for new sources that overlap, and otherwise uses one if it is stored. Unless it is saved, it trains only
        for as long as the overlaps are worth.
    strength
        `"gentle"` for fewer artefacts, `"hard"` for less leakage, or a number from 0 to 1.
    seed
        Seeds every random choice.
    track, fps
        Which audio track of a video to use, from 1, and the frame rate of any timecode in a label file.
    store, save
        Where models are kept, and whether to keep those that are learned now.
    stems
        `False` only finds who speaks when, which is faster and writes no sound.
    level
        Also make a mix in which every voice is equally loud: at this loudness in LUFS, or with `True` at -16.
    transcript
        An SRT, WebVTT or Whisper JSON file to put the speakers' names on.
    output, report, force
        Write the stems and their activity in `output/<the recording's name>/`, with a page to look at if `report` is
        set. Only `force` replaces an earlier run's files, if they are unchanged, or a model in the store. Samples have
        the name `samples`.
    resume
        Do nothing if the same call has finished this file in `output`, and the file has not changed since.
    progress
        Called with a `Step` now and then. An exception that it raises cancels the work.
    """
    listener = Listener(progress)
    options = {
        "microphones": microphones,
        "speakers": speakers,
        "names": names.split(",") if isinstance(names, str) else names,
        "models": None if models is None else native_models(models, store),
        **label_options("labels", labels),
        "sources": None if sources is None else [(name, as_place(place)) for name, place in dict(sources).items()],
        "rest": rest,
        "turns": turns,
        "offline": offline,
        "segmenter": segmenter,
        **label_options("guide", guide),
        "refiner": native_refiner(refiner),
        "quality": quality,
        "effort": effort,
        "strength": strength,
        "seed": seed,
        "track": track,
        "fps": fps,
        "store": as_store(store)._inner,
        "save": save,
        "output": None if output is None else Path(output).absolute(),
        "report": report,
        "force": force,
        "resume": resume,
        "stems": stems,
        "level": None if isinstance(level, bool) else level,
        "usual level": level is True,
        "transcript": transcript,
    }
    parts = recording if isinstance(recording, list | tuple) else [recording]
    files = [part for part in parts if isinstance(part, str | os.PathLike)]
    if len(files) != len(parts) or not files:
        samples = as_recording(recording, rate)  # type: ignore[arg-type]
        found = _native.split(["samples"], {**options, "samples": samples, "rate": as_rate(rate)}, listener)
    elif rate is not None:
        raise TypeError("a file has its own rate; give one only with samples")
    elif len(files) > 1 and not microphones:
        raise TypeError("several files are one recording only with microphones=True; otherwise call split for each")
    elif any(Path(file).is_dir() for file in files) and (len(files) > 1 or not microphones):
        raise IsADirectoryError(
            f"{next(filter(os.path.isdir, files))} is a folder; call split for each recording in it"
        )
    else:
        found = _native.split(files, options, listener)

    stem_rate, channels = found["format"]
    text, text_file = found["transcript"]
    mix_file, mix, voices = found["levelled"] or (None, None, [])
    return Separation(
        rate=stem_rate,
        turns=[Turn(*turn) for turn in found["turns"]],
        notices=listener.notices,
        refined=found["refined"],
        files=dict(found["files"]),
        report=found["report"],
        speakers=[Speaker(*totals) for totals in found["speakers"]],
        transcript=text_file.read_bytes().decode() if text is None and text_file else text,
        loudness=dict(voices),
        resumed=found["resumed"],
        _levelled=mix_file or mix,
        _flat=channels == 1 and (microphones or np.ndim(recording) != 2),  # type: ignore[arg-type]
        _frames=dict(found["stems"]),
    )


def label_options(key: str, labels: Labels | None) -> dict[str, object]:
    """The labels' file, or the labels themselves with a name for messages."""
    if labels is None or isinstance(labels, str | os.PathLike):
        return {key: labels}
    stretches = [(float(start), float(end), str(name)) for start, end, name in labels]
    if any(letter in name for *_, name in stretches for letter in "\t\r\n"):
        raise ValueError(f"a name in the {key} holds a tab or a line break")
    return {key: f"the {key}", f"{key} in memory": stretches}


def as_place(place: Place) -> Place:
    if isinstance(place, str | os.PathLike):
        return place
    spans = np.asarray(place, dtype=float)
    if spans.ndim != 2 or spans.shape[1] != 2:
        raise ValueError(f"a source must be a path or a list of (start, end) in seconds, not {place!r}")
    return [(start, end) for start, end in spans.tolist()]
