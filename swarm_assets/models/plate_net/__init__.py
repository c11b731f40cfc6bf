"""The bundled network: colony and ring boundaries in one small pass over the polar image."""

from pathlib import Path

BUNDLED_ONNX = Path(__file__).with_name("plate_net.onnx")
