"""What Dagster loads. `swarm ui` sets these environment variables from its options."""

import os

from swarm_assets.defs.loading import load_definitions
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.store.folder import DataFolder

_count = os.environ.get("SWARM_WORKERS")
defs = load_definitions(
    Data(path=str(DataFolder(os.environ.get("SWARM_DATA", "data")).root)),
    Workers(count=int(_count) if _count else None, cluster=os.environ.get("SWARM_CLUSTER")),
)
