"""Progress for a callback, and notices as warnings."""

import inspect
import logging
import warnings
from collections.abc import Callable
from typing import NamedTuple

logger = logging.getLogger("separate")


class SeparateWarning(UserWarning):
    """A reason to doubt an input or a result, which did not stop the work."""


class Step(NamedTuple):
    """How far some work has come: `done` of `total` units of this `stage`. An unknown total is 0."""

    stage: str
    done: int
    total: int


Progress = Callable[[Step], object]


class Listener:
    """What the native code calls, on the caller's thread."""

    def __init__(self, progress: Progress | None) -> None:
        if progress is not None and not callable(progress):
            raise TypeError(f"progress must be a function, not {type(progress).__name__}")
        self.progress = progress
        self.notices: list[str] = []

    def step(self, stage: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(Step(stage, done, total))

    def notice(self, text: str, is_warning: bool) -> None:
        self.notices.append(text)
        if is_warning:
            warn(text, SeparateWarning)
        else:
            logger.info("%s", text)


def warn(text: str, category: type[Warning]) -> None:
    """Warn at the line of the user's code that led here."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("separate", "sklearn"):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, category, stacklevel=level)
