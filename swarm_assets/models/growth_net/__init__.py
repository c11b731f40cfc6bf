"""The bundled default: vessels and growth, from frozen DINOv2 features and a small U-Net."""

from pathlib import Path

BUNDLED_ENCODER = Path(__file__).with_name("dinov2_small.onnx")
BUNDLED_ONNX = Path(__file__).with_name("growth_net.onnx")
