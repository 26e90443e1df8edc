"""Separation with scikit-learn's KL NMF at its default stopping rule, for comparing speed."""

import importlib
import importlib.util
import time
import warnings
from collections.abc import Callable

import numpy as np
from scipy import signal
from sklearn.decomposition import NMF, non_negative_factorization
from sklearn.exceptions import ConvergenceWarning

from scenes import Signal

ATOMS = 40
warnings.simplefilter("ignore", ConvergenceWarning)


def framing(rate: int) -> dict[str, int]:
    size = 1 << round(np.log2(rate * 0.064))
    return {"nperseg": size, "noverlap": 3 * size // 4}


def activations(frames: Signal, atoms: Signal, **stopping: float) -> Signal:
    settings = {"n_components": len(atoms), "solver": "mu", "beta_loss": 1, **stopping}
    return non_negative_factorization(frames, H=atoms, update_H=False, **settings)[0]


def train(samples: Signal, rate: int) -> Signal:
    frames = np.abs(signal.stft(samples.astype(np.float32), **framing(rate))[2]).T
    return NMF(ATOMS, init="random", solver="mu", beta_loss=1, random_state=0).fit(frames).components_


def separate(mixture: Signal, rate: int, bases: list[Signal]) -> list[Signal]:
    spectrum = signal.stft(mixture.astype(np.float32), **framing(rate))[2]
    found = activations(np.abs(spectrum).T, np.concatenate(bases))
    parts = np.array([found[:, n * ATOMS : (n + 1) * ATOMS] @ atoms for n, atoms in enumerate(bases)]) + 1e-15
    return [signal.istft(spectrum * mask.T, **framing(rate))[1][: mixture.size] for mask in parts / parts.sum(0)]


def iteration_costs() -> dict[str, float]:
    """Seconds for one KL update of the activations in single precision. torchnmf is measured if it is installed."""
    random = np.random.default_rng(0)
    frames, atoms = (random.uniform(0.1, 1, (rows, 320)).astype(np.float32) for rows in (10_000, 256))
    fits: dict[str, Callable[[int], object]] = {"scikit-learn": lambda n: activations(frames, atoms, max_iter=n, tol=0)}
    if importlib.util.find_spec("torchnmf"):
        tensor, model = importlib.import_module("torch").tensor, importlib.import_module("torchnmf.nmf").NMF
        start = {"W": tensor(atoms.T.copy()), "H": (10_000, 256), "trainable_W": False}
        fits["torchnmf"] = lambda n: model(**start).fit(tensor(frames), beta=1, tol=-np.inf, max_iter=n)

    def seconds(fit: Callable[[int], object], iterations: int) -> float:
        begun = time.perf_counter()
        fit(iterations)
        return time.perf_counter() - begun

    return {name: (seconds(fit, 110) - min(seconds(fit, 10), seconds(fit, 10))) / 100 for name, fit in fits.items()}
