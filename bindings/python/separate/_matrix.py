"""Matrices and messages on their way between scikit-learn's terms and the library's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array


def native_matrix(X: Any) -> Any:
    """A dense matrix as it is, or the parts of a sparse one."""
    if not sparse.issparse(X):
        return np.require(X, requirements=["A"])
    if X.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(f"{X.shape[1]} features is over the limit of {np.iinfo(np.int32).max}")
    parts = (X.indptr, np.int64), (X.indices, np.int32), (X.data, np.float64)
    return X.shape[1], *(np.require(part, dtype, ["A"]) for part, dtype in parts)


def as_factor(values: ArrayLike, name: str) -> NDArray[np.float64]:
    return np.require(check_array(values, dtype=np.float64, input_name=name), requirements=["A"])


def has_negative(X: Any) -> bool:
    return bool(np.fmin.reduce(X.data if sparse.issparse(X) else X, axis=None, initial=0) < 0)


def reword(message: str) -> str:
    """The library has a feature in each row, and a sample in each column."""
    words = {"row": "feature", "column": "sample"}
    return re.sub(r"\b(row|column)(?=s?\b)", lambda found: words[found[0]], message)


@contextmanager
def reworded_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        error.args = tuple(reword(part) if isinstance(part, str) else part for part in error.args)
        raise
