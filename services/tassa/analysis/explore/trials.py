"""A run that is to be judged, and what may be found wrong with it."""

from dataclasses import dataclass
from typing import NamedTuple

from tassa.analysis.explore.attempts import Attempt
from tassa.analysis.explore.results import Kind
from tassa.analysis.probing.bench import Bench
from tassa.analysis.probing.observations import Observation, Sent
from tassa.bpel.composition import Composition
from tassa.contracts.fields import Data
from tassa.events.trace import ActivityRef


class Problem(NamedTuple):
    """A test shows it by adding `expecting` to the call `sent`, `steps` after its last, and the `required` mocks.

    `leniently` lets more repairs pass than `expecting` does, and takes its place if the test still fails on any day.
    """

    kind: Kind
    at: ActivityRef
    reason: str
    sent: Sent | None = None
    expecting: dict[str, Data] | None = None
    steps: tuple[Data, ...] = ()
    required: dict[str, Data] | None = None
    leniently: dict[str, Data] | None = None

    @property
    def key(self) -> tuple[Kind, ActivityRef]:
        return self.kind, self.at


@dataclass(frozen=True)
class Trial:
    """`base` is the same case without the attempt, and `paths` are those on which valid input succeeds.

    `answers` are those that valid input gets from the process's comparisons.
    """

    bench: Bench
    seen: Observation
    base: Observation | None = None
    attempt: Attempt | None = None
    paths: frozenset[frozenset[object]] = frozenset()
    answers: frozenset[object] = frozenset()

    @property
    def composition(self) -> Composition:
        return self.bench.project.composition
