#!/usr/bin/env python3
"""How well `factor` learns the rank, and how often its intervals cover the truth, on matrices drawn from its own prior.

    matrices_inference.py target/release/separate [ranks] [intervals]

Times are processor time on one thread.
"""

import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.stats import norm

Matrix = NDArray[np.floating]
LENGTH = 7.07
PRIORS = f"--row-kernel rbf:{LENGTH} --row-link half-normal --column-kernel rbf:{LENGTH}"
LEARNED = "--row-kernel rbf:auto --row-link auto --column-kernel rbf:auto --column-link auto"


@dataclass
class Toy:
    """Smooth factors, as in `--example toy`, and their product under noise."""

    d: Matrix
    h: Matrix
    x: Matrix


@dataclass
class Fit:
    """What one run wrote, and its processor time."""

    facts: Any
    tables: dict[str, Matrix]
    seconds: float


def toy(rows: int, columns: int, rank: int, noise: float, seed: int) -> Toy:
    random = np.random.default_rng(seed)

    def upper_tails(points: int) -> Matrix:
        steps = np.arange(points)
        kernel = np.exp(-0.5 * ((steps[:, None] - steps) / LENGTH) ** 2) + 1e-8 * np.eye(points)
        return np.asarray(norm.sf(np.linalg.cholesky(kernel) @ random.standard_normal((points, rank))))

    d, h = norm.isf(upper_tails(rows) / 2), -np.log(upper_tails(columns)).T
    return Toy(d, h, d @ h + noise * random.standard_normal((rows, columns)))


def factor(problem: Toy, flags: str) -> Fit:
    with tempfile.TemporaryDirectory() as scratch:
        np.save(f"{scratch}/x.npy", problem.x)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.argv[1], "factor", f"{scratch}/x.npy", *flags.split(), "--json", "--threads", "1", "-o", scratch]
        facts = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        tables = {path.stem: np.load(path) for path in Path(scratch).glob("*.npy")}
    return Fit(facts, tables, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def ranks() -> None:
    for rows, columns, rank, seeds in [(100, 200, 2, 10), (300, 400, 5, 3)]:
        problems = [toy(rows, columns, rank, 5.0, seed) for seed in range(seeds)]
        for flags in (f"-k ard {PRIORS}", f"-k auto {PRIORS}", "-k auto"):
            fits = [factor(problem, flags) for problem in problems]
            residuals = [fit.tables["D"] @ fit.tables["H"] - p.d @ p.h for fit, p in zip(fits, problems, strict=True)]
            print(
                f"{rows} x {columns} of rank {rank}, by {fits[0].facts['choices'][0]['criterion']}",
                f"{'with' if PRIORS in flags else 'without'} priors: ranks {[fit.facts['rank'] for fit in fits]},",
                f"RMSE {np.mean([np.sqrt(np.mean(residual**2)) for residual in residuals]):.3f},",
                f"{np.mean([fit.seconds for fit in fits]):.2f} s",
                flush=True,
            )


def coverage(problem: Toy, fit: Fit) -> list[float]:
    """The share of the true DH, D and H inside their intervals, once the truth has the fit's order and scale."""
    rank = len(problem.h)
    alike = np.corrcoef(fit.tables["H_mean"], problem.h)[:rank, rank:]
    order = linear_sum_assignment(alike, maximize=True)[1]
    scales = fit.tables["D"].sum(0) / problem.d[:, order].sum(0)
    truths = {"": problem.d @ problem.h, "D_": problem.d[:, order] * scales, "H_": problem.h[order] / scales[:, None]}
    return [
        np.mean((fit.tables[f"{n}lower"] <= true) & (true <= fit.tables[f"{n}upper"])) for n, true in truths.items()
    ]


def intervals() -> None:
    for noise, priors in [(5.0, PRIORS), (5.0, LEARNED), (0.2, PRIORS)]:
        problems = [toy(100, 200, 2, noise, seed) for seed in range(5)]
        fits = [factor(problem, f"-k 2 {priors} --samples 400") for problem in problems]
        covered = np.mean([coverage(problem, fit) for problem, fit in zip(problems, fits, strict=True)], axis=0)
        warned = sum(any("disagree" in warning for warning in fit.facts["warnings"]) for fit in fits)
        lengths = [s for fit in fits for s in fit.facts["posterior"]["sampled"] if s["setting"].endswith("length")]
        shapes = [s for fit in fits for s in fit.facts["posterior"]["sampled"] if s["setting"] == "column link shape"]
        print(
            f"noise {noise}, priors {'given' if priors == PRIORS else 'sampled'}: DH, D, H covered {covered.round(2)},",
            f"{sum(s['lower'] <= LENGTH <= s['upper'] for s in lengths)} of {len(lengths)} lengths,",
            f"{sum(s['lower'] <= 1 <= s['upper'] for s in shapes)} of {len(shapes)} shapes,",
            f"{warned} of {len(fits)} warned, {np.mean([fit.seconds for fit in fits]):.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    for study in (ranks, intervals):
        if study.__name__ in (sys.argv[2:] or [study.__name__]):
            study()
