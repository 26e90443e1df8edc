"""How many threads a call uses."""

import operator
import os

from . import _native

MOST = 1024


def set_threads(count: int | None) -> None:
    """Make each later call in this process use `count` threads. Results do not depend on it.

    `None` is the default: `RAYON_NUM_THREADS`, or else `OMP_NUM_THREADS`, which joblib and Dask set for their workers,
    or else all cores.
    """
    if count is None:
        named = os.environ.get("RAYON_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
        _native.set_threads(min(int(named), MOST) if named.isdecimal() else 0)
    elif 1 <= operator.index(count) <= MOST:
        _native.set_threads(count)
    else:
        raise ValueError(f"the number of threads must be from 1 to {MOST}, not {count}")


set_threads(None)
