"""A run that is deleted with its project gives back what it held of the spending cap."""

from typing import Any

from tassa_platform.billing.admission import release
from tassa_platform.runs.models import Run


def release_deleted(instance: Run, **_: Any) -> None:
    if instance.is_open:
        release(instance.tenant, instance.hold)
