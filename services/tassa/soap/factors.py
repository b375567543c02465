"""The two numbers by which Simulate and ProxyInvoke are told what to inject."""

from spyne import Double, Integer

from tassa.errors import InputError
from tassa.faults.injections import Injection

#: spyne's own check of a range says only that the value "could not be validated".
Required = Integer(min_occurs=1, nillable=False)
Seconds = Double(min_occurs=1, nillable=False)
Optional = Integer(min_occurs=0)

_REPLACE, _INTERRUPT = -1, -2
_LONGEST = 366 * 86_400


def injection_for(wait: float | None, factor: int | None) -> Injection:
    if wait is None or not 0 <= wait <= _LONGEST:
        raise InputError(f"waitInterval is {wait}; give a number of seconds from 0 up to a year")
    if factor is None or not _INTERRUPT <= factor <= 100:
        choices = "1 to 100 for noise, 0 for none, -1 to replace the values, or -2 to interrupt"
        raise InputError(f"errorFactor is {factor}; give {choices}")
    return Injection(float(wait), float(max(factor, 0)), replace=factor == _REPLACE, interrupt=factor == _INTERRUPT)
