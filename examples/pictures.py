#!/usr/bin/env python3
"""Runs the examples of docs/matrix-examples.md, prints their figures and draws their pictures.

    pictures.py target/release/separate docs/images [DATA]

DATA is a folder with the real data that the page names. Without it, only the generated examples run.
Needs numpy, scipy, matplotlib and scikit-learn.
"""

import io
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

Matrix = NDArray[Any]


@dataclass
class Fit:
    """The folder that one run wrote."""

    folder: Path

    def __getitem__(self, name: str) -> Matrix:
        return np.asarray(np.load(self.folder / f"{name}.npy"))

    @property
    def facts(self) -> Any:
        return json.loads((self.folder / "fit.json").read_text())

    @property
    def product(self) -> Matrix:
        return self["D"] @ self["H"]


@dataclass
class Runner:
    """Where the program is, and where its results and the pictures go."""

    program: str
    images: Path
    scratch: Path

    def factor(self, flags: str, *paths: Path) -> Fit:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        command = [
            self.program,
            "factor",
            *flags.split(),
            *map(str, paths),
            "--format",
            "npy",
            "-o",
            str(folder),
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Fit(folder)

    def table(self, name: str, values: Matrix) -> Path:
        np.save(self.scratch / f"{name}.npy", values)
        return self.scratch / f"{name}.npy"

    def save(self, figure: Figure, name: str) -> None:
        """Saves with a palette, which keeps the file small."""
        full = io.BytesIO()
        figure.savefig(full, dpi=80)
        Image.open(full).convert("RGB").quantize(64).save(self.images / f"{name}.png", optimize=True)


def rms(values: Matrix) -> float:
    return float(np.sqrt(np.mean(values**2)))


def matched(truth: Matrix, found: Matrix) -> tuple[Matrix, float]:
    """The order of the found rows that suits the true ones, and their mean correlation."""
    correlations = np.corrcoef(truth, found)[: len(truth), len(truth) :]
    rows, order = linear_sum_assignment(correlations, maximize=True)
    return order, float(correlations[rows, order].mean())


def show(axes: Axes, image: Matrix, title: str, colours: str = "magma") -> None:
    axes.imshow(image, cmap=colours, interpolation="nearest")
    axes.set(title=title, xticks=[], yticks=[])


def plane(runner: Runner) -> None:
    figure, panels = plt.subplots(1, 4, figsize=(11, 3), layout="constrained")
    cases = {
        "under-complete": "-k 1",
        "over-complete": "-k 3",
        "sparse": "-k 3 --column-l1 0.05 --restarts 5",
    }
    for axes, (title, flags) in zip(panels, cases.items(), strict=False):
        fit = runner.factor(f"--example plane {flags}")
        rays = fit["D"] / np.linalg.norm(fit["D"], axis=0)
        axes.scatter(*fit["X"], s=4, color="0.6")
        axes.quiver([0] * rays.shape[1], [0] * rays.shape[1], *rays, color="C1", scale=1.4)
        axes.set(title=title, xlim=(-0.1, 3), ylim=(-0.1, 3), aspect=1)
        angles, used = (
            np.sort(np.degrees(np.arctan2(rays[1], rays[0]))),
            (fit["H"] > 0).sum(0).mean(),
        )
        print(
            f"plane, {title}: RMS residual {rms(fit['X'] - fit.product):.3f}, angles {angles.round(1)}, {used:.2f} used"
        )
    # The points of two rays, added up and taken apart again.
    sources = [fit["X"][:, start::3] for start in (0, 2)]
    learned = np.hstack([runner.factor("-k 1", runner.table("source", source))["D"] for source in sources])
    split = runner.factor(
        "--dictionary",
        runner.table("both", learned),
        runner.table("mixture", sources[0] + sources[1]),
    )
    estimates = [np.outer(learned[:, k], split["H"][k]) for k in range(2)]
    print(f"plane, mixture: RMSE {rms(np.array(estimates) - sources):.3f} of {rms(np.array(sources)):.2f}")
    at = int(np.argmin(np.abs(split["H"] - 1.3).sum(0)))
    parts = np.array([estimate[:, at] for estimate in estimates])
    for source, part, colour in zip(sources, parts, ["C0", "C2"], strict=True):
        panels[3].scatter(*source, s=4, color=colour, alpha=0.4)
        panels[3].plot(*np.array([part, parts.sum(0)]).T, "o--", color=colour)
    panels[3].plot(*parts.sum(0), "o", color="black")
    panels[3].set(title="a mixture of two sources", xlim=(-0.1, 3), ylim=(-0.1, 3), aspect=1)
    runner.save(figure, "plane")


def toy(runner: Runner) -> None:
    priors = "--row-kernel rbf:7.07 --row-link half-normal --column-kernel rbf:7.07"
    learned = "-k auto --row-kernel rbf:auto --column-kernel rbf:auto --row-link auto --column-link auto"
    plain, smooth = (runner.factor(f"--example toy -k 2 {flags}") for flags in ("", f"{priors} --samples 400"))
    auto, truth = (
        runner.factor(f"--example toy {learned}"),
        plain["D_true"] @ plain["H_true"],
    )
    errors = ", ".join(f"{rms(fit.product - truth):.3f}" for fit in (plain, smooth, auto))
    covered = np.mean((smooth["lower"] <= truth) & (truth <= smooth["upper"]))
    print(
        f"toy: RMSE plain, priors, learned {errors}; covered {covered:.0%};",
        auto.facts["rows"],
        auto.facts["columns"],
    )
    figure, panels = plt.subplots(1, 4, figsize=(11, 1.8), layout="constrained")
    images = {
        "data": plain["X"],
        "truth": truth,
        "plain NMF": plain.product,
        "with priors": smooth.product,
    }
    for axes, (title, image) in zip(panels, images.items(), strict=True):
        show(axes, image, title)
        axes.images[0].set_clim(0, truth.max())
    runner.save(figure, "toy")


def phantom(runner: Runner) -> None:
    priors = "--row-kernel rbf:3 --column-kernel rbf:1.3 --column-grid 8x8x8 --column-mirror 0"
    plain, smooth = (runner.factor(f"--example phantom -k 2 {flags}") for flags in ("", priors))
    true_d, true_h = plain["D_true"], plain["H_true"]
    rows = {
        "truth": (true_d, true_h),
        "plain NMF": (plain["D"], plain["H"]),
        "with priors": (smooth["D"], smooth["H"]),
    }
    figure, panels = plt.subplots(3, 4, figsize=(10, 4.5), layout="constrained", width_ratios=[3, 1, 3, 1])
    for line, (title, (d, h)) in zip(panels, rows.items(), strict=True):
        (order, maps), spectra = matched(true_h, h), matched(true_d.T, d.T)[1]
        print(f"phantom, {title}: correlation of spectra {spectra:.3f}, of maps {maps:.3f}")
        for column, (k, tissue) in enumerate(zip(order, ["brain", "muscle"], strict=True)):
            line[2 * column].plot(np.linspace(10, -20, len(d)), d[:, k], linewidth=1)
            line[2 * column].set(title=f"{tissue}: {title}", xlim=(10, -20), yticks=[])
            show(line[2 * column + 1], h[k].reshape(8, 8, 8)[:, :, 4].T, "")
    runner.save(figure, "phantom")


def reaction(runner: Runner) -> None:
    flags = {"no baseline": "", "with a baseline": "--baseline --sum-to-one"}
    figure, panels = plt.subplots(2, 3, figsize=(10, 4.6), layout="constrained", width_ratios=[2, 3, 1.6])
    for (data, spectra, amounts), title in zip(panels, flags, strict=True):
        fit = runner.factor(f"--example reaction -k 3 --row-kernel rbf:2 {flags[title]}")
        shifts, (order, _) = 350 + 3 * np.arange(450), matched(fit["D_true"].T, fit["D"].T)
        worst = min(np.corrcoef(true, fit["D"][:, k])[0, 1] for true, k in zip(fit["D_true"].T, order, strict=True))
        error = np.abs(fit["H"][order] - fit["H_true"]).max()
        print(f"reaction, {title}: worst correlation {worst:.3f}, amounts off by {error:.3f}")
        data.plot(shifts, (fit["X"] - (fit["baseline"] if flags[title] else 0))[:, ::16], linewidth=0.6, color="grey")
        data.set(title="four of the spectra" if not flags[title] else "less their baselines", xlabel="1/cm")
        for place, k in enumerate(order):
            true, found = (values / values.max() for values in (fit["D_true"][:, place], fit["D"][:, k]))
            spectra.plot(shifts, true - 1.1 * place, color="black", linewidth=0.6, linestyle=":")
            spectra.plot(shifts, found - 1.1 * place, linewidth=1)
            amounts.plot(fit["H_true"][place], color="black", linewidth=0.6, linestyle=":")
            amounts.plot(fit["H"][k], linewidth=1)
        spectra.set(title=f"D, {title}", xlabel="1/cm", yticks=[])
        amounts.set(title="H", xlabel="minutes")
    runner.save(figure, "reaction")


def angles(truth: Matrix, found: Matrix) -> tuple[Matrix, Matrix]:
    """The order of the found columns that suits the true ones, and the angle of each in degrees."""
    cosines = (truth / np.linalg.norm(truth, axis=0)).T @ (found / np.linalg.norm(found, axis=0))
    rows, order = linear_sum_assignment(cosines, maximize=True)
    return order, np.degrees(np.arccos(cosines[rows, order].clip(max=1)))


def unmixing(runner: Runner, data: Path) -> None:
    cube = runner.table("scene", np.load(data / "samson" / "cube_u16.npy").T.reshape(95, 95, -1))
    reference = np.load(data / "samson" / "endmembers.npy")
    figure, panels = plt.subplots(2, 4, figsize=(10, 4.4), layout="constrained", width_ratios=[2.2, 1, 1, 1])
    for line, (title, flags) in zip(
        panels, {"plain NMF": "", "minimum volume": "--min-volume auto"}.items(), strict=True
    ):
        fit = runner.factor(f"-k 3 --restarts 10 {flags}", cube)
        order, errors = angles(reference, fit["D"])
        spread = max(fit.facts["stability"]["spread"])
        print(f"samson, {title}: {errors.mean():.1f} degrees, spread {spread:.1f}, noise {fit.facts['noise']:.2f}")
        for material, k in enumerate(order):
            line[0].plot(reference[:, material] / reference[:, material].max(), ":", color=f"C{material}")
            line[0].plot(fit["D"][:, k], color=f"C{material}")
            show(line[material + 1], fit["shares_maps"][:, :, k], f"share of material {material + 1}")
            line[material + 1].title.set_color(f"C{material}")
            line[material + 1].images[0].set_clim(0, 1)
        line[0].set(title=f"{title} (reference dotted)", xlabel="band")
    runner.save(figure, "unmixing")


def signatures(runner: Runner, data: Path) -> None:
    path = data / "breast" / "Samples_SBS.txt"
    for rank in range(3, 8):
        fit = runner.factor(f"-k {rank} --loss kl --restarts 20", path)
        least, spread = min(fit.facts["stability"]["similarity"]), max(fit.facts["stability"]["spread"])
        print(f"signatures, rank {rank}: misfit {fit.facts['misfit']:.0f}, similarity {least:.3f}, spread {spread:.0f}")
    fit = runner.factor("-k 4 --loss kl --min-volume --restarts 20", path)
    print(
        f"signatures, minimum volume: misfit {fit.facts['misfit']:.0f}", fit.facts["stability"], fit.facts["warnings"]
    )
    table = np.loadtxt(path, str, delimiter="\t")
    changes = np.array([name[2:5] for name in table[1:, 0]])
    order = np.argsort(changes, kind="stable")
    figure = plt.figure(figsize=(11, 4), layout="constrained")
    panels = figure.subplot_mosaic([[f"{k}", "shares"] for k in range(4)], width_ratios=[1.5, 1])
    for k in range(4):
        panels[f"{k}"].bar(range(96), fit["D"][order, k], color=f"C{k}")
        panels[f"{k}"].set(ylabel=f"{k + 1}", xlim=(-1, 96), yticks=[])
        panels[f"{k}"].set_xticks(np.arange(7.5, 96, 16), changes[order][::16] if k == 3 else [""] * 6)
        panels["shares"].bar(table[0, 1:], fit["shares"][k], bottom=fit["shares"][:k].sum(0))
    panels["0"].set(title="signatures")
    panels["shares"].set(title="share of each tumour's mutations")
    panels["shares"].tick_params(axis="x", rotation=90)
    runner.save(figure, "signatures")


def tubes(runner: Runner, data: Path) -> None:
    path = data / "tubes" / "spectra_369x256_u16.npy"
    priors = "-k 2 --row-kernel matern32:auto --column-kernel matern32:auto --column-grid 16x16"
    scan, fit = np.load(path).astype(float), runner.factor(priors, path)
    print(
        f"tubes: {1 - np.var(scan - fit.product) / scan.var():.1%} explained;",
        fit.facts["rows"],
        fit.facts["columns"],
    )
    hidden = np.random.default_rng(0).random(scan.shape) < 0.9
    holes = runner.table("holes", np.where(hidden, np.nan, scan))
    errors = [rms((runner.factor(flags, holes).product - scan)[hidden]) for flags in ("-k 2", priors)]
    print(f"tubes, 90% hidden: RMSE plain {errors[0]:.0f}, priors {errors[1]:.0f}; whole {rms(scan - fit.product):.0f}")
    figure, panels = plt.subplots(1, 3, figsize=(9, 2.3), layout="constrained", width_ratios=[3, 1, 1])
    panels[0].plot(fit["D"], label=["component 1", "component 2"])
    panels[0].set(xlabel="frequency bin")
    panels[0].legend()
    for k in range(2):
        show(panels[k + 1], fit["H"][k].reshape(16, 16), f"component {k + 1}")
    runner.save(figure, "tubes")


def leukemia(runner: Runner, data: Path) -> None:
    classes = np.loadtxt(data / "leukemia" / "labels.tsv", str, skiprows=1)
    figure, panels = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
    for rank, axes in enumerate(panels, 2):
        fit = runner.factor(f"-k {rank} --loss kl --restarts 30", data / "leukemia" / "expression.tsv")
        clusters, cophenetic = np.array(fit.facts["clusters"]), fit.facts["cophenetic"]
        known = np.unique(classes[:, min(rank, 3) - 1], return_inverse=True)[1]
        astray = sum(np.sum(clusters == c) - np.bincount(known[clusters == c]).max() for c in set(clusters))
        print(f"leukemia, rank {rank}: cophenetic {cophenetic:.3f}, {astray} outside their cluster's main class")
        order = np.argsort(clusters, kind="stable")
        show(axes, fit["consensus"][order][:, order], f"rank {rank}")
    runner.save(figure, "leukemia")


def faces(runner: Runner, data: Path) -> None:
    path = data / "faces" / "orl_2576x398_u8.npy"
    pixels, fit = (
        np.load(path).astype(float),
        runner.factor("-k 49 --row-grid 56x46", path),
    )
    mean = pixels.mean(1, keepdims=True)
    eigenfaces = np.linalg.svd(pixels - mean, full_matrices=False)[0][:, :49]
    means = KMeans(49, n_init=3, random_state=0).fit(pixels.T)
    bases = {
        "NMF": (fit["D"], fit.product),
        "PCA": (eigenfaces, eigenfaces @ eigenfaces.T @ (pixels - mean) + mean),
        "vector quantization": (
            means.cluster_centers_.T,
            means.cluster_centers_[means.labels_].T,
        ),
    }
    figure, panels = plt.subplots(1, 3, figsize=(9, 3.9), layout="constrained")
    for axes, (title, (basis, rebuilt)) in zip(panels, bases.items(), strict=True):
        scaled = basis / np.abs(basis).max(0)
        print(f"faces, {title}: RMSE {rms(rebuilt - pixels):.1f}, {np.mean(np.abs(scaled) < 0.01):.0%} near zero")
        show(
            axes,
            scaled.T.reshape(7, 7, 56, 46).transpose(0, 2, 1, 3).reshape(7 * 56, 7 * 46),
            title,
            "gray",
        )
    runner.save(figure, "faces")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(sys.argv[1], Path(sys.argv[2]), Path(scratch))
        for generated in (plane, toy, phantom, reaction):
            generated(runner)
        for real in (unmixing, signatures, tubes, leukemia, faces) if sys.argv[3:] else ():
            real(runner, Path(sys.argv[3]))


if __name__ == "__main__":
    main()
