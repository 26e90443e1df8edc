#!/usr/bin/env python3
"""Times scikit-learn's NMF, and prints the losses that `benches/matrices.rs` must reach.

    matrices_peer.py faces.npy:49 expression.tsv:3 > peer.json

Each argument is a matrix and a rank. scikit-learn runs from its default start, once to its default tolerance and once
to a tight one, for at most its default 200 iterations. Of single and double precision, the faster counts.
A sparse matrix, in a .mtx file, runs only to the default tolerance. If there is no such file, one is made up.
"""

import itertools
import json
import sys
import time
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse
from scipy.special import kl_div
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

SOLVERS: dict[str, tuple[str, Any]] = {"squares": ("cd", "frobenius"), "kl": ("mu", "kullback-leibler")}
TOLERANCES = (1e-4, 1e-6)
REPEATS = 3


@dataclass
class Run:
    """One fit."""

    seconds: float
    processor_seconds: float
    misfit: float
    iterations: int


def write_counts(path: Path) -> None:
    """Counts like those of single cells: 5,000 genes in 4,000 cells, from ten programmes, about 5% of them not zero."""
    random = np.random.default_rng(0)
    programmes = random.gamma(0.5, size=(5000, 10)) * random.lognormal(0, 1, size=(5000, 1))
    cells = random.dirichlet([0.2] * 10, size=4000).T * random.lognormal(5.6, 0.4, size=4000)
    io.mmwrite(path, sparse.coo_array(random.poisson(programmes / programmes.sum(0) @ cells)))


def load(path: Path) -> Any:
    """An NPY file, a Matrix Market file, or a TSV file with a header and row names."""
    if path.suffix == ".npy":
        return np.asarray(np.load(path), dtype=float)
    if path.suffix == ".mtx":
        if not path.exists():
            write_counts(path)
        return sparse.csr_array(io.mmread(path), dtype=float)
    return np.loadtxt(path, str, delimiter="\t", skiprows=1)[:, 1:].astype(float)


def run(data: Any, rank: int, loss: str, tolerance: float) -> Run:
    solver, beta_loss = SOLVERS[loss]
    model = NMF(rank, solver=solver, beta_loss=beta_loss, tol=tolerance, random_state=0)
    start, processor_start = time.perf_counter(), time.process_time()
    d = model.fit_transform(data)
    seconds, processor_seconds = time.perf_counter() - start, time.process_time() - processor_start
    exact = (data.toarray() if sparse.issparse(data) else data).astype(float)
    fitted = d.astype(float) @ model.components_.astype(float)
    # scikit-learn sets small entries to zero, and bounds a prediction from below in its own KL loss.
    floor = np.finfo(np.float32).eps
    misfit = kl_div(exact, fitted.clip(floor)).sum() if loss == "kl" else ((exact - fitted) ** 2).sum() / 2
    return Run(seconds, processor_seconds, float(misfit), int(model.n_iter_))


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    cases = []
    for argument in sys.argv[1:]:
        name, rank = argument.rsplit(":", 1)
        path = Path(name).absolute()
        data = load(path)
        tolerances, repeats = (TOLERANCES[:1], 1) if sparse.issparse(data) else (TOLERANCES, REPEATS)
        for loss, tolerance in itertools.product(SOLVERS, tolerances):
            runs = [run(copy, int(rank), loss, tolerance) for copy in [data, data.astype(np.float32)] * repeats]
            fastest = min(runs, key=lambda run: run.processor_seconds)
            cases.append({"path": str(path), "rank": int(rank), "loss": loss} | asdict(fastest))
    print(json.dumps(cases, indent=2))


if __name__ == "__main__":
    main()
