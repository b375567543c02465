"""A line of the table: one measurement over another, against a target."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["seconds", "a second", "MB"]


@dataclass(frozen=True)
class Ratio:
    """`under` is None where what it would measure is absent, as ODE may be. A target has `most` or `least`."""

    title: str
    over: float | None
    under: float | None
    most: float | None = None
    least: float | None = None
    unit: Unit = "seconds"

    @property
    def value(self) -> float | None:
        return None if self.over is None or self.under is None else self.over / self.under

    @property
    def missed(self) -> bool:
        if self.value is None:
            return False
        # A difference of two times can come out below zero on a busy machine, and then shows nothing.
        return self.value <= 0 or not (self.least or 0) <= self.value <= (self.most or self.value)

    def row(self) -> str:
        target = f"at most {self.most:g}" if self.most else f"at least {self.least:g}"
        measured = f"{_shown(self.over, self.unit)} / {_shown(self.under, self.unit)}"
        if self.value is None:
            return row(self.title, measured, "", target, "needs ODE")
        ratio = f"{self.value:,.{2 if self.value < 10 else 1 if self.value < 100 else 0}f}"
        return row(self.title, measured, ratio, target, "MISSED" if self.missed else "met")


def row(title: str, measured: str, ratio: str, target: str, outcome: str) -> str:
    return f"| {title:<62} | {measured:<21} | {ratio:>5} | {target:<12} | {outcome:<9} |"


def _shown(value: float | None, unit: Unit) -> str:
    if value is None:
        return "-"
    if unit != "seconds":
        return f"{value:,.0f}{' MB' if unit == 'MB' else ''}"
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {name}"
