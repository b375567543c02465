"""What a load run has measured so far. Any thread may add to it."""

import threading
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tassa.events.results import CaseResult

_MOST_REASONS = 50
_OTHER_REASONS = "for other reasons"


@dataclass
class Series:
    """Latencies in milliseconds, and how many of those cases did not pass."""

    times: "array[float]" = field(default_factory=lambda: array("d"))
    failed: int = 0


class Samples:
    def __init__(self) -> None:
        self.by_test: defaultdict[str, Series] = defaultdict(Series)
        self.by_second: defaultdict[int, Series] = defaultdict(Series)
        self.reasons: Counter[tuple[str, str]] = Counter()
        self.cases = self.failed = self.errors = 0
        self._lock = threading.Lock()

    def add(self, result: CaseResult, due: float, seconds: float) -> None:
        """`due` is when the case should have begun, in seconds of the run, and `seconds` counts from then."""
        failed = result.verdict != "pass" and not result.known_defect
        with self._lock:
            for series in (self.by_test[result.test], self.by_second[int(due)]):
                series.times.append(seconds * 1000)
                series.failed += failed
            self.cases += 1
            self.failed += failed
            self.errors += result.verdict == "error"
            if failed:
                key = result.test, result.reason
                is_listed = key in self.reasons or len(self.reasons) < _MOST_REASONS
                self.reasons[key if is_listed else (result.test, _OTHER_REASONS)] += 1

    def latest(self) -> list[float]:
        """The times of the last two seconds that have any, in order."""
        with self._lock:
            return sorted(each for second in sorted(self.by_second)[-2:] for each in self.by_second[second].times)
