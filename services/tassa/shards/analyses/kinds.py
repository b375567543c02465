"""The table of analyses."""

from typing import Any

from tassa.shards.analyses.mutate import MUTATE
from tassa.shards.analyses.protocol import Analysis

ANALYSES: dict[str, Analysis[Any, Any, Any, Any]] = {"mutate": MUTATE}
