"""The scikit-learn estimator."""

import json
import math
import sys
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval as Between
from sklearn.utils._param_validation import Options, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._listener import Listener, Progress, SeparateWarning, Step, warn
from ._matrix import as_factor, has_negative, native_matrix, reword, reworded_errors
from ._prior import Interval, Prior, as_prior, prior_options

LOSSES = {"frobenius": "squares", "kullback-leibler": "kl", "itakura-saito": "is", 2: "squares", 1: "kl", 0: "is"}
SEARCHES = {"search": "auto", "ard": "ard"}
TOL, MAX_ITER = 1e-4, 200


def auto_if_true(setting: bool | float) -> str | float | None:
    return "auto" if setting is True or setting is np.True_ else setting or None


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Non-negative matrix factorization, X ≈ W @ components_, in place of `sklearn.decomposition.NMF`.

    X is samples by features, dense or sparse. NaN or a mask marks a missing value.

    Parameters
    ----------
    n_components : int, "auto", None, "search" or "ard"
        As in scikit-learn, "auto" and None are the number of features, unless starting factors or `fixed_components`
        give "auto" a number. "search" tries each number, and keeps the fewest that predict the data as well as any.
        "ard" starts with `max_components` and prunes those that are not needed.
    init : None, "nndsvd", "nndsvda", "nndsvdar", "random" or "custom"
        The first four are one start, from the singular vectors. "custom" starts from the W and H given to `fit`.
    solver, shuffle
        Accepted and not used: the loss and the data decide the method.
    beta_loss : "frobenius", "kullback-leibler", "itakura-saito", 2, 1 or 0
    tol, max_iter
        A fit stops when ten iterations lower the loss by less than the share `tol` of it, or after `max_iter`.
        None stands for 1e-4 and 200, as in scikit-learn. With a prior, a baseline, a search, `min_volume`,
        `fixed_components` or restarts, it stands for 1e-6 and 3,000.
    random_state : int, RandomState or None
        Seeds random starts, restarts, searches and draws. The start from the singular vectors does not depend on it.
    alpha_W, alpha_H, l1_ratio
        The penalties of scikit-learn, with the same objective.
    verbose : int
        Print the progress.
    feature_prior, sample_prior : Prior, str or None
        Gaussian-process priors on `components_` and on W. A string is a kernel, such as "rbf:5".
    baseline : bool or float
        Fit a smooth background under each sample, apart from the components. A number is its length, in features or in
        the units of their coordinates. True learns that.
    sum_to_one : bool
        Make each row of W add up to one, which sets the scale of the components.
    noise : float or None
        With priors, the noise's standard deviation. The default estimates it.
    n_draws : int
        Draws from the posterior, for intervals. 400 is usual.
    min_volume : bool or float
        Prefer the tightest components that enclose the data, as in unmixing. True takes the weight from the data.
    fixed_components : array of shape (n_fixed, n_features), or None
        The first components are held at these. With a greater `n_components`, the others are learned.
    n_restarts : int
        Keep the best of this many fits, and cluster the samples by their consensus.
    max_components : int
        The most that "search" and "ard" try.
    allow_negative : bool
        Fit negative values under the Frobenius loss, as noise around zero. Gaussian-process priors always do.
    progress : callable or None
        Called with a `Step` now and then. An exception that it raises cancels the work.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        The largest first, each with a peak of 1, unless a penalty, a custom start, `fixed_components` or `sum_to_one`
        sets the scale. Those with a prior each keep its order.
    n_components_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    reconstruction_err_ : float
        The root of twice the loss over the observed values, without the penalties.
    components_interval_, activations_interval_, reconstruction_interval_, shares_interval_ : Interval or None
        With `n_draws`: for `components_`, for W, for their product, and for the shares.
    baseline_ : array of shape (n_samples, n_features), or None
        With `baseline`: the background of the data that were fitted.
    clusters_ : array of shape (n_samples,), or None
        With restarts: each sample's cluster, from 0, or -1 for a sample that is all zero.
    cophenetic_ : float or None
        With restarts: how stable those clusters are, up to 1.
    summary_ : dict
        What the command writes to `fit.json`. In it "rows" are features, and "columns" are samples.
    """

    __module__ = "separate"

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [Between(Integral, 1, None, closed="left"), None, StrOptions({"auto", *SEARCHES})],
        "init": [StrOptions({"random", "nndsvd", "nndsvda", "nndsvdar", "custom"}), None],
        "solver": [StrOptions({"cd", "mu"})],
        "beta_loss": [StrOptions({"frobenius", "kullback-leibler", "itakura-saito"}), Options(Real, {0, 1, 2})],
        "tol": [Between(Real, 0, None, closed="left"), None],
        "max_iter": [Between(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
        "alpha_W": [Between(Real, 0, None, closed="left")],
        "alpha_H": [Between(Real, 0, None, closed="left"), StrOptions({"same"})],
        "l1_ratio": [Between(Real, 0, 1, closed="both")],
        "verbose": ["verbose"],
        "shuffle": ["boolean"],
        "feature_prior": [Prior, str, None],
        "sample_prior": [Prior, str, None],
        "baseline": ["boolean", Between(Real, 0, None, closed="neither")],
        "sum_to_one": ["boolean"],
        "noise": [Between(Real, 0, None, closed="neither"), None],
        "n_draws": [Between(Integral, 0, None, closed="left")],
        "min_volume": ["boolean", Between(Real, 0, 1, closed="both")],
        "fixed_components": ["array-like", None],
        "n_restarts": [Between(Integral, 1, None, closed="left")],
        "max_components": [Between(Integral, 1, None, closed="left")],
        "allow_negative": ["boolean"],
        "progress": [callable, None],
    }

    def __init__(
        self,
        n_components: int | Literal["auto", "search", "ard"] | None = "auto",
        *,
        init: Literal["random", "nndsvd", "nndsvda", "nndsvdar", "custom"] | None = None,
        solver: Literal["cd", "mu"] = "cd",
        beta_loss: Literal["frobenius", "kullback-leibler", "itakura-saito"] | float = "frobenius",
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        alpha_W: float = 0.0,
        alpha_H: float | Literal["same"] = "same",
        l1_ratio: float = 0.0,
        verbose: int = 0,
        shuffle: bool = False,
        feature_prior: Prior | str | None = None,
        sample_prior: Prior | str | None = None,
        baseline: bool | float = False,
        sum_to_one: bool = False,
        noise: float | None = None,
        n_draws: int = 0,
        min_volume: bool | float = False,
        fixed_components: ArrayLike | None = None,
        n_restarts: int = 1,
        max_components: int = 20,
        allow_negative: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.n_components = n_components
        self.init = init
        self.solver = solver
        self.beta_loss = beta_loss
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.alpha_W = alpha_W
        self.alpha_H = alpha_H
        self.l1_ratio = l1_ratio
        self.verbose = verbose
        self.shuffle = shuffle
        self.feature_prior = feature_prior
        self.sample_prior = sample_prior
        self.baseline = baseline
        self.sum_to_one = sum_to_one
        self.noise = noise
        self.n_draws = n_draws
        self.min_volume = min_volume
        self.fixed_components = fixed_components
        self.n_restarts = n_restarts
        self.max_components = max_components
        self.allow_negative = allow_negative
        self.progress = progress

    def fit(self, X: Any, y: object = None, W: ArrayLike | None = None, H: ArrayLike | None = None) -> Self:
        """Learn the components of X. W and H are the start when `init` is "custom"."""
        self._fit(X, W, H)
        return self

    def fit_transform(self, X: Any, y: object = None, W: ArrayLike | None = None, H: ArrayLike | None = None) -> Any:
        """Learn the components of X, and return the W of that fit, which has had the benefit of any prior."""
        return self._fit(X, W, H)

    def transform(self, X: Any) -> Any:
        """Return the W that best explains X with `components_`.

        Each sample is solved alone, under `alpha_W`, `sum_to_one` and no other prior. With a `baseline`, they are
        fitted together, each with a background of the length that was found.
        """
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        options = {
            "fixed_components": as_factor(self.components_, "components_"),
            "loss": LOSSES[self.beta_loss],
            "samples": self._penalty(self.alpha_W, X.shape[1]),
            "sum_to_one": bool(self.sum_to_one),
        }
        with reworded_errors():
            if self.baseline_ is not None:
                length = self.summary_["baseline"]["length"]
                options |= {"n_components": self.n_components_, "baseline": length, "features": self._feature_places}
                return _native.factor(native_matrix(X), options, Listener(self._report))["W"].astype(X.dtype)
            return _native.activations(native_matrix(X), options, Listener(self._report)).astype(X.dtype, copy=False)

    def inverse_transform(self, X: Any) -> Any:
        """Return the data that the activations X stand for, with no noise and no gaps."""
        check_is_fitted(self)
        return X @ self.components_

    def shares(self, W: ArrayLike) -> NDArray[np.float64]:
        """Return each component's share of each sample's total, given the W from `transform` or `fit_transform`.

        These are proportions, or exposures. Unlike W, they do not depend on how the components are scaled.
        """
        check_is_fitted(self)
        return _native.shares(as_factor(self.components_, "components_"), as_factor(W, "W"))

    def _fit(self, X: Any, W: ArrayLike | None, H: ArrayLike | None) -> NDArray[Any]:
        self._validate_params()
        labels = (X.index, X.columns) if hasattr(X, "columns") and hasattr(X, "index") else (None, None)
        X = self._validated(X, reset=True)
        options = self._options(X.shape, self._start(X.shape, W, H), labels)
        with reworded_errors():
            fit = _native.factor(native_matrix(X), options, Listener(self._report))

        summary = json.loads(fit["summary"])
        self.summary_ = summary
        self.baseline_ = fit["baseline"]
        self._feature_places = {name: options["features"][name] for name in ("grid", "coordinates")}
        self.components_ = np.ascontiguousarray(fit["H"], dtype=X.dtype)
        self.n_components_ = summary["rank"]
        self.n_iter_ = len(summary["history"]) - 1
        self.reconstruction_err_ = math.sqrt(2 * max(summary["misfit"], 0))
        self.clusters_ = np.array(summary["clusters"]) - 1 if "clusters" in summary else None
        self.cophenetic_ = summary.get("cophenetic")
        intervals = {name: Interval(*band) for name, band in fit.get("intervals", [])}
        self.components_interval_ = intervals.get("H")
        self.activations_interval_ = intervals.get("W")
        self.reconstruction_interval_ = intervals.get("X")
        self.shares_interval_ = intervals.get("shares")

        if not summary["converged"] and self.tol != 0:
            text = f"Maximum number of iterations {self.n_iter_} reached. Increase max_iter to improve convergence."
            warn(text, ConvergenceWarning)
        for doubt in fit["doubts"]:
            warn(reword(doubt), SeparateWarning)
        return np.ascontiguousarray(fit["W"], dtype=X.dtype)

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if np.ma.isMaskedArray(X):
            X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
        X = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )
        if not self._takes_negative() and has_negative(X):
            advice = " Set allow_negative=True if they are noise." if LOSSES[self.beta_loss] == "squares" else ""
            raise ValueError(f"Negative values in data passed to NMF.{advice}")
        return X

    def _has_priors(self) -> bool:
        priors = [vars(as_prior(prior)) for prior in (self.feature_prior, self.sample_prior)]
        process = any(prior[name] is not None for prior in priors for name in ("kernel", "link", "mirror", "scale"))
        return process or bool(self.baseline) or self.noise is not None or self.n_draws != 0

    def _takes_negative(self) -> bool:
        return self.beta_loss in ("frobenius", 2) and bool(self.allow_negative or self._has_priors())

    def _start(self, shape: tuple[int, int], W: ArrayLike | None, H: ArrayLike | None) -> dict[str, Any]:
        if self.init != "custom":
            if W is not None or H is not None:
                warn("When init!='custom', provided W or H are ignored.", RuntimeWarning)
            return {"init": "random" if self.init == "random" else "nndsvd"}
        if W is None or H is None:
            raise ValueError("init='custom' needs both W and H")
        W, H = as_factor(W, "W"), as_factor(H, "H")
        if (len(W), H.shape[1]) != shape or W.shape[1] != len(H):
            raise ValueError(f"W is {W.shape} and H is {H.shape}, so their product is not {shape} as X is")
        return {"W": W, "H": H}

    def _fixed(self) -> NDArray[np.float64] | None:
        fixed: Any = self.fixed_components
        if fixed is None:
            return None
        if hasattr(fixed, "columns") and hasattr(self, "feature_names_in_"):
            if missing := [name for name in self.feature_names_in_ if name not in fixed.columns]:
                raise ValueError(f"fixed_components lacks {len(missing)} of the features, such as {missing[0]!r}")
            fixed = fixed[list(self.feature_names_in_)]
        fixed = as_factor(fixed, "fixed_components")
        if isinstance(self.n_components, Integral) and self.n_components < len(fixed):
            raise ValueError(f"n_components is {self.n_components}, but there are {len(fixed)} fixed_components")
        return fixed

    def _penalty(self, alpha: float, size: int) -> dict[str, float]:
        return {"l1": size * alpha * self.l1_ratio, "l2": size * alpha * (1 - self.l1_ratio)}

    def _options(self, shape: tuple[int, int], start: dict[str, Any], labels: tuple[Any, Any]) -> dict[str, Any]:
        (n_samples, n_features), fixed = shape, self._fixed()
        given = start.get("H", fixed)
        rank = len(given) if self.n_components == "auto" and given is not None else self.n_components
        if rank is None or rank == "auto":
            rank = n_features

        on_w = self._penalty(self.alpha_W, n_features)
        on_h = self._penalty(self.alpha_W if self.alpha_H == "same" else self.alpha_H, n_samples)
        if any(on_w.values()) != any(on_h.values()):
            # The library holds a factor that has no penalty at unit length, and scikit-learn leaves it free.
            (on_h if any(on_w.values()) else on_w)["l2"] = sys.float_info.min

        volume = auto_if_true(self.min_volume)
        thorough = self._has_priors() or rank in SEARCHES or volume or fixed is not None or self.n_restarts > 1
        tol, max_iter = (None, None) if thorough else (TOL, MAX_ITER)
        seed = self.random_state
        return start | {
            "n_components": SEARCHES[rank] if isinstance(rank, str) else int(rank),
            "loss": LOSSES[self.beta_loss],
            "tol": tol if self.tol is None else min(self.tol, 1 - sys.float_info.epsilon),
            "max_iter": max_iter if self.max_iter is None else self.max_iter,
            "random_state": seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31),
            "features": prior_options(self.feature_prior, labels[1]) | on_h,
            "samples": prior_options(self.sample_prior, labels[0]) | on_w,
            "baseline": auto_if_true(self.baseline),
            "sum_to_one": bool(self.sum_to_one),
            "noise": self.noise,
            "n_draws": self.n_draws,
            "min_volume": volume,
            "fixed_components": fixed,
            "n_restarts": self.n_restarts,
            "max_components": self.max_components,
        }

    def _report(self, step: Step) -> None:
        if self.verbose:
            print(f"{step.stage}: {step.done}" + (f" of {step.total}" if step.total else ""))
        if self.progress is not None:
            self.progress(step)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = not self._takes_negative()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
