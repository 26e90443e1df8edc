"""What is learned about sources, and where it is kept."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._listener import Listener, Progress
from ._sound import PathLike, as_rate, as_recording

Effort = Literal["quick", "normal", "long"]
Quality = Literal["fast", "best"]
Example = PathLike | NDArray[Any]


class Stored:
    """Something that has a file, and pickles as the bytes of that file."""

    _kind: ClassVar[type[_native.Model] | type[_native.Refiner]]
    _inner: Any

    def __init__(self) -> None:
        name = type(self).__name__
        raise TypeError(f"use {name}.train or {name}.open to get a {name}")

    @classmethod
    def _wrap(cls, inner: _native.Model | _native.Refiner) -> Self:
        wrapped = cls.__new__(cls)
        wrapped._inner = inner
        return wrapped

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Read and check a file that this package or the command wrote."""
        return cls._wrap(cls._kind.open(path))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a file that the command can read. Only `force` replaces one."""
        self._inner.save(path, force)

    @property
    def info(self) -> dict[str, Any]:
        """The description that the file holds."""
        return json.loads(self._inner.info())

    def __getstate__(self) -> bytes:
        with TemporaryDirectory(prefix="separate-") as folder:
            path = Path(folder, "pickled")
            self.save(path)
            return path.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with TemporaryDirectory(prefix="separate-") as folder:
            path = Path(folder, "pickled")
            path.write_bytes(state)
            self._inner = self._kind.open(path)


class Model(Stored):
    """The dictionary of one source, with a copy of its examples for a refiner to learn from."""

    _kind = _native.Model

    @classmethod
    def train(
        cls,
        name: str,
        examples: Example | Iterable[Example],
        rate: int | None = None,
        *,
        atoms: int | None = None,
        sparsity: float | None = None,
        window_ms: float | None = None,
        divergence: Literal["kl", "squares", "is"] | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Self:
        """Learn a source from sound in which it is heard alone, as `separate train` does.

        `examples` is a file, a folder, an array of samples at `rate`, or a list of these. The other settings are the
        command's, and `None` is its default. Models that are used together must share `window_ms` and `divergence`.
        """
        paths, sounds = [], []
        for example in [examples] if isinstance(examples, str | os.PathLike | np.ndarray) else examples:
            if isinstance(example, str | os.PathLike):
                paths.append(example)
            else:
                sounds.append(as_recording(example, rate))
        options = {
            "rate": as_rate(rate),
            "atoms": atoms,
            "sparsity": sparsity,
            "window_ms": window_ms,
            "divergence": divergence,
            "seed": seed,
        }
        return cls._wrap(_native.Model.train(name, paths, sounds, options, Listener(progress)))

    @property
    def name(self) -> str:
        """What its stem is called."""
        return self.info["name"]

    def without_audio(self) -> Self:
        """The same model without the copy of its examples. It is far smaller, and cannot train a refiner."""
        return self._wrap(self._inner.without_audio())

    def __repr__(self) -> str:
        return f"<separate.Model {self.name!r}, from {self.info['seconds']:.1f} s>"


Models = Model | PathLike | Sequence[Model | PathLike]


class Refiner(Stored):
    """The small network that improves the separation of one set of models."""

    _kind = _native.Refiner

    @classmethod
    def train(
        cls,
        models: Models,
        *,
        effort: Effort = "normal",
        steps: int | None = None,
        causal: bool = False,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Self:
        """Train on mixtures of the models' own examples, which takes minutes. `Store.refine` also keeps the result.

        `steps` replaces the number that `effort` gives. A `causal` refiner needs no look-ahead.
        """
        options = {"effort": effort, "steps": steps, "causal": causal, "seed": seed}
        return cls._wrap(_native.Refiner.train(native_models(models, None), options, Listener(progress)))

    def __repr__(self) -> str:
        return f"<separate.Refiner for {', '.join(source['name'] for source in self.info['sources'])}>"


class Store:
    """A folder of named models and their refiners. The default is the command's: see `SEPARATE_MODELS`."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self._inner = _native.Store(folder)

    @property
    def folder(self) -> Path:
        """Where it is. The folder is made when it is first written to."""
        return self._inner.folder()

    def names(self) -> list[str]:
        """The names of the models, in order."""
        return self._inner.names()

    def load(self, name: PathLike) -> Model:
        """The model of this name or, if there is none, in the file at this path."""
        return Model._wrap(self._inner.load(os.fspath(name)))

    def save(self, model: Model, *, force: bool = False) -> Path:
        """Store a model under its name, and return its file. Only `force` replaces one."""
        if not isinstance(model, Model):
            raise TypeError(f"model must be a Model, not {type(model).__name__}")
        return self._inner.save(model._inner, force)

    def remove(self, name: str) -> None:
        """Delete a model, and the refiners that were trained for it."""
        self._inner.remove(name)

    def refiner(self, models: Models, *, causal: bool = False) -> Refiner | None:
        """The stored refiner for these models, if there is one."""
        found = self._inner.refiner(native_models(models, self), causal)
        return None if found is None else Refiner._wrap(found)

    def refine(
        self,
        models: Models,
        *,
        effort: Effort = "normal",
        steps: int | None = None,
        causal: bool = False,
        seed: int = 0,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Refiner:
        """Train a refiner and store it, as `separate refine` does. After an interruption the same call resumes.

        A stored one of as much effort is returned instead, unless `force` is set.
        """
        options = {"effort": effort, "steps": steps, "causal": causal, "seed": seed, "force": force}
        return Refiner._wrap(self._inner.refine(native_models(models, self), options, Listener(progress)))

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.folder,)

    def __repr__(self) -> str:
        return f"Store({str(self.folder)!r})"


def as_store(store: Store | PathLike | None) -> Store:
    return store if isinstance(store, Store) else Store(store)


def native_models(models: Models, store: Store | PathLike | None) -> list[_native.Model]:
    """Each model, from the store if it is a name. One string may hold several names, between commas."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    elif isinstance(models, Model | os.PathLike):
        models = [models]
    found = [(model if isinstance(model, Model) else as_store(store).load(model))._inner for model in models]
    if not found:
        raise ValueError("the list of models is empty")
    return found


def native_refiner(refiner: Refiner | None) -> _native.Refiner | None:
    if refiner is not None and not isinstance(refiner, Refiner):
        raise TypeError(f"refiner must be a Refiner, not {type(refiner).__name__}")
    return None if refiner is None else refiner._inner
