"""Simulated scans with exact truth, for the demo, the tests and training."""

from swarm_assets.plates.simulate.growth import Growth
from swarm_assets.plates.simulate.look import Look
from swarm_assets.plates.simulate.scan import Scan, Truth, draw_bed, draw_plate
from swarm_assets.plates.simulate.scene import Scene, draw_scene
from swarm_assets.plates.simulate.series import Schedule, draw_series

__all__ = [
    "Growth",
    "Look",
    "Scan",
    "Scene",
    "Schedule",
    "Truth",
    "draw_bed",
    "draw_plate",
    "draw_scene",
    "draw_series",
]
