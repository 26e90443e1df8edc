#!/usr/bin/env python3
"""Times `separate.NMF` beside scikit-learn's, in one process and on one thread each.

    estimator.py [faces.npy:49 expression.tsv:3 counts.mtx:10 ...]

Each argument is a matrix, with a feature in each row, and a rank. With none, it makes up a dense and a sparse one.
scikit-learn runs at its defaults. `separate.NMF` then gets the fewest iterations that reach the same loss, and also runs
at its own defaults. A time is the least processor time of three whole calls of `fit_transform`.
"""

import itertools
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition
from sklearn.decomposition._nmf import _beta_divergence
from threadpoolctl import threadpool_limits

import separate
from matrices_peer import SOLVERS, load

REPEATS = 3
# A longer fit is timed once.
LONG_SECONDS = 3
# Losses this close, as a share, count as the same.
SAME = 1e-5


def matrices() -> Iterator[tuple[str, Any, int]]:
    for argument in sys.argv[1:]:
        name, rank = argument.rsplit(":", 1)
        yield Path(name).stem, load(Path(name)).T, int(rank)
    if len(sys.argv) == 1:
        random = np.random.default_rng(0)
        clean = random.gamma(0.5, size=(2000, 20)) @ random.gamma(0.5, size=(20, 1000))
        yield "dense", clean + np.abs(random.normal(size=clean.shape)), 20
        with tempfile.TemporaryDirectory() as folder:
            yield "sparse", load(Path(folder, "counts.mtx")).T, 10


def measure(model: Any, X: Any) -> tuple[float, float]:
    """The time of a fit, and its loss by scikit-learn's own measure in double precision."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < LONG_SECONDS:
        start = time.process_time()
        W = model.fit_transform(X)
        times.append(time.process_time() - start)
    factors = W.astype(float), model.components_.astype(float)
    return min(times), _beta_divergence(X.astype(float), *factors, model.beta_loss)


def compare(X: Any, rank: int, loss: str) -> str:
    solver, beta_loss = SOLVERS[loss]
    theirs = decomposition.NMF(rank, solver=solver, beta_loss=beta_loss, random_state=0)
    seconds, target = measure(theirs, X)
    default_seconds, default_loss = measure(separate.NMF(rank, beta_loss=beta_loss), X)
    at_defaults = f"{seconds / default_seconds:.1f} | {default_loss / target:.4f}"

    history = separate.NMF(rank, beta_loss=beta_loss, tol=1e-7, max_iter=500).fit(X).summary_["history"]
    enough = next((index for index, reached in enumerate(history) if reached <= target * (1 + SAME)), None)
    if enough is None:
        return f"{seconds:.3f} s, {theirs.n_iter_} | not reached | | {at_defaults}"
    ours = separate.NMF(rank, beta_loss=beta_loss, tol=0, max_iter=max(enough, 1))
    our_seconds, reached = measure(ours, X)
    if reached > target * (1 + 2 * SAME):
        raise SystemExit(f"the loss is {reached}, and its history promised {target}")
    same = f"{our_seconds:.3f} s, {ours.n_iter_} | {seconds / our_seconds:.1f}"
    return f"{seconds:.3f} s, {theirs.n_iter_} | {same} | {at_defaults}"


def main() -> None:
    warnings.simplefilter("ignore")
    separate.set_threads(1)
    print("| Matrix | Loss | Type | scikit-learn | Same loss | Times as fast | At the defaults | Loss at those |")
    with threadpool_limits(1):
        for (name, X, rank), loss, dtype in itertools.product(matrices(), SOLVERS, ["float64", "float32"]):
            given = X.tocsr().astype(dtype) if sparse.issparse(X) else np.ascontiguousarray(X, dtype)
            print(f"| {name}, rank {rank} | {loss} | {dtype} | {compare(given, rank, loss)} |", flush=True)


if __name__ == "__main__":
    main()
