"""From an experiment's scans to its rows in the database, computing only what is not cached."""

from swarm_assets.measuring.stages import Measuring, list_plates
from swarm_assets.measuring.stored import StoredPlate

__all__ = ["Measuring", "StoredPlate", "list_plates"]
