"""What is believed about a factor before a fit, and after it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """What the components look like across the features, or their activations across the samples."""

    kernel: str | Sequence[str] | None = None
    """`"rbf:L"` is very smooth over about L steps, and `"matern32:L"` is rougher. L may be `auto`.

    A list has one for each component, and so may `link`.
    """
    link: str | Sequence[str] | None = None
    """The distribution of the values: `"exponential"`, `"half-normal"`, `"weibull:SHAPE"` or `"auto"`."""
    grid: Sequence[int] | None = None
    """The points form a grid of this shape, with the last axis changing fastest."""
    coordinates: ArrayLike | Sequence[ArrayLike] | Literal["labels"] | None = None
    """Where the points lie: a number or a row for each. With a `grid`, a list with an array for each axis.

    `"labels"` takes them from a data frame's columns, or from its index.
    """
    mirror: int | str | None = None
    """An axis along which the values are symmetric. `"0:0.7"` only favours symmetry along axis 0."""
    scale: float | None = None
    """The prior mean of the values. The default comes from the data."""
    unimodal: bool = False
    """Each rises to one peak and then falls. This is for plain NMF, with none of the above."""

    def __repr__(self) -> str:
        given = [entry.name for entry in fields(self) if getattr(self, entry.name) is not entry.default]
        return f"Prior({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"


class Interval(NamedTuple):
    """The posterior mean of each entry of a matrix, and the ends of its central 90% interval."""

    lower: NDArray[np.float64]
    mean: NDArray[np.float64]
    upper: NDArray[np.float64]


def as_prior(prior: Prior | str | None) -> Prior:
    """A string is a kernel."""
    return prior if isinstance(prior, Prior) else Prior(prior)


def prior_options(prior: Prior | str | None, labels: Any) -> dict[str, Any]:
    """For the native code. `labels` are those of the points, if they have any."""
    options = dict(vars(as_prior(prior)))
    for name in ("kernel", "link"):
        if isinstance(options[name], list | tuple):
            options[name] = "/".join(options[name])
    places, grid = options["coordinates"], options["grid"]
    if isinstance(places, str):
        if places != "labels" or labels is None:
            raise ValueError('coordinates must be numbers, or "labels" if X is a data frame')
        places = _native.numbers([str(label) for label in labels])
    if places is not None:
        axes = places if grid is not None and len(grid) > 1 else [places]
        options["coordinates"] = [np.array(axis, dtype=float).reshape(len(axis), -1) for axis in axes]
    return options
