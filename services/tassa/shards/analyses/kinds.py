"""The table of analyses."""

from typing import Any

from tassa.shards.analyses.explore import EXPLORE
from tassa.shards.analyses.generate import GENERATE
from tassa.shards.analyses.mutate import MUTATE
from tassa.shards.analyses.protocol import Analysis

ANALYSES: dict[str, Analysis[Any, Any, Any, Any]] = {"generate": GENERATE, "explore": EXPLORE, "mutate": MUTATE}
