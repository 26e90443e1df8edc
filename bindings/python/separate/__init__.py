"""Split a one-microphone recording into named sources, and factor any matrix.

`split` separates a recording. `Model`, `Refiner`, `Store` and `Separator` are its parts. `NMF` is a scikit-learn
estimator.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ._listener import SeparateWarning, Step
from ._models import Model, Refiner, Store
from ._prior import Interval, Prior
from ._separator import Separator
from ._sound import read
from ._split import Separation, Speaker, Turn, split
from ._threads import set_threads

if TYPE_CHECKING:
    from ._nmf import NMF

__version__ = version("separate")
__all__ = [
    "NMF",
    "Interval",
    "Model",
    "Prior",
    "Refiner",
    "SeparateWarning",
    "Separation",
    "Separator",
    "Speaker",
    "Step",
    "Store",
    "Turn",
    "read",
    "set_threads",
    "split",
]

# Pickles hold these names, which must not change with the files that define them.
for _public in Interval, Model, Prior, Refiner, SeparateWarning, Separation, Separator, Speaker, Step, Store, Turn:
    _public.__module__ = __name__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Importing scikit-learn takes about a second, which work on sound need not wait for.
        if name != "NMF":
            raise AttributeError(f"module 'separate' has no attribute {name!r}")
        from ._nmf import NMF

        return NMF

    def __dir__() -> list[str]:
        return [*globals(), "NMF"]
