"""What a test does when a service that it needs is missing."""

import os

import pytest


def require(available, how_to_get_it):
    """Skip on a laptop and fail in CI, so that a green CI has run everything."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must have this service: {how_to_get_it}")
    pytest.skip(how_to_get_it)
