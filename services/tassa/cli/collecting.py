"""Keeps Python's garbage collector from walking, again and again, what lives as long as the command."""

import contextlib
import gc
from collections.abc import Iterator


def collect_seldom() -> None:
    """A case or a mutant then ends before its objects are walked. Most of what outlives two collections stays."""
    gc.set_threshold(20_000, 10, 100)


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """For importing modules and reading a project, which make many objects and next to no garbage."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Thawing puts every object in the oldest generation, without a look at any.
        gc.freeze()
        gc.unfreeze()
        if collecting:
            gc.enable()
