"""A trained network as the bytes of the files that are registered."""

import io
import warnings

import torch
from safetensors.torch import save
from torch import Tensor, nn


def weights_bytes(model: nn.Module) -> bytes:
    """Safetensors, from which training can go on."""
    return save({name: tensor.contiguous() for name, tensor in model.state_dict().items()})


def onnx_bytes(model: nn.Module, example: Tensor) -> bytes:
    """A self-contained ONNX graph of `model`, for an input named `image` shaped like `example`."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        # Tracing warns that shapes become constants, which is what is wanted.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        warnings.filterwarnings("ignore", "Constant folding")
        # The exporter that succeeds this one takes many times longer.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(model.eval(), (example,), stream, input_names=["image"], dynamo=False)  # type: ignore[arg-type]
    return stream.getvalue()
