"""A worker's attempt at a shard, on the test's own thread."""

import threading

from tassa_platform.runs.execution import Attempt
from tassa_platform.runs.lease import Lease


def attempt(shard, stopping=False):
    stop = threading.Event()
    if stopping:
        stop.set()
    Attempt(shard, Lease(shard), stop).make()
