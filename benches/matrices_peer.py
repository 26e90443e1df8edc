#!/usr/bin/env python3
"""Times scikit-learn's NMF, and prints the losses that `benches/matrices.rs` must reach.

    matrices_peer.py faces.npy:49 expression.tsv:3 > peer.json

Each argument is a matrix and a rank. scikit-learn runs from its default start, once to its default tolerance and once
to a tight one, for at most its default 200 iterations. Of single and double precision, the faster counts.
"""

import itertools
import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

Matrix = NDArray[np.floating]
SOLVERS = {"squares": ("cd", "frobenius"), "kl": ("mu", "kullback-leibler")}
TOLERANCES = (1e-4, 1e-6)
REPEATS = 3


def load(path: Path) -> Matrix:
    """An NPY file, or a TSV file with a header and row names."""
    if path.suffix == ".npy":
        return np.asarray(np.load(path), dtype=float)
    return np.loadtxt(path, str, delimiter="\t", skiprows=1)[:, 1:].astype(float)


def run(data: Matrix, rank: int, loss: str, tolerance: float) -> tuple[float, float, int]:
    """The seconds, the misfit and the iterations of one fit."""
    solver, beta_loss = SOLVERS[loss]
    model = NMF(rank, solver=solver, beta_loss=beta_loss, tol=tolerance, random_state=0)
    start = time.perf_counter()
    d = model.fit_transform(data)
    seconds = time.perf_counter() - start
    exact, fitted = (
        data.astype(float),
        d.astype(float) @ model.components_.astype(float),
    )
    misfit = kl_div(exact, fitted).sum() if loss == "kl" else ((exact - fitted) ** 2).sum() / 2
    return seconds, float(misfit), int(model.n_iter_)


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    cases = []
    for argument in sys.argv[1:]:
        name, rank = argument.rsplit(":", 1)
        path = Path(name).absolute()
        data = load(path)
        for loss, tolerance in itertools.product(SOLVERS, TOLERANCES):
            copies = [data, data.astype(np.float32)] * REPEATS
            seconds, misfit, iterations = min(run(copy, int(rank), loss, tolerance) for copy in copies)
            case = {"path": str(path), "rank": int(rank), "loss": loss}
            cases.append(case | {"seconds": seconds, "misfit": misfit, "iterations": iterations})
    print(json.dumps(cases, indent=2))


if __name__ == "__main__":
    main()
