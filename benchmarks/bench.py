"""What the lines of one run share. Each part is made when a line first asks for it."""

import contextlib
import itertools
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks import workloads
from benchmarks.commands import PLATFORM, finish, serving
from benchmarks.ode import deployed, named_ode
from benchmarks.wire import Partners

_ODE_WARM_UP_SECONDS = 30


@dataclass(frozen=True)
class Platform:
    url: str
    key: str


class Bench:
    def __init__(self, scratch: Path, closing: contextlib.ExitStack) -> None:
        self._folders = (scratch / f"project-{number}" for number in itertools.count())
        self._closing = closing

    def folder(self) -> Path:
        return next(self._folders)

    @cached_property
    def partners(self) -> Partners:
        return self._closing.enter_context(contextlib.closing(Partners()))

    @cached_property
    def in_memory(self) -> Path:
        """The loan approval, for ODE to run without storing its instances."""
        return workloads.with_partners(self.folder(), self.partners.url, in_memory=True)

    @cached_property
    def ode(self) -> str | None:
        """Its address, once Java has had time to compile what the loan approval uses."""
        if url := self._closing.enter_context(named_ode()):
            with deployed(url, self.in_memory) as call:
                for _ in range(_ODE_WARM_UP_SECONDS):
                    self.partners.flood(call, 2, 1)
        return url

    @cached_property
    def platform(self) -> Platform:
        """`serve` with its defaults, and one tenant that may call the partners."""
        others = ("TASSA_", "DATABASE_URL", "REDIS_URL")
        env = {name: value for name, value in os.environ.items() if not name.startswith(others)}
        env |= {"TASSA_DATA_DIR": str(self.folder()), "TASSA_ALLOWED_NETWORKS": "127.0.0.1"}
        key = finish([PLATFORM, "create_tenant", "bench"], env).start.split()[-1]
        return Platform(self._closing.enter_context(serving([PLATFORM, "serve", "--port", "0"], env)).rstrip("/"), key)
