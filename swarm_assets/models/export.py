"""A trained network as the bytes of the files that are registered."""

import io
import warnings

import torch
from safetensors.torch import save
from torch import Tensor, nn


def weights_bytes(model: nn.Module) -> bytes:
    """Safetensors, from which training can go on."""
    return save({name: tensor.contiguous() for name, tensor in model.state_dict().items()})


def onnx_bytes(model: nn.Module, *examples: Tensor, any_size: bool = False) -> bytes:
    """A self-contained ONNX graph of `model`, for `image` and perhaps `tokens` like `examples`."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        # Tracing warns that shapes become constants, which is what is wanted.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        warnings.filterwarnings("ignore", "Constant folding")
        warnings.filterwarnings("ignore", "No names were found for specified dynamic axes")
        # The exporter that succeeds this one takes many times longer.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            model.eval(),
            examples,
            stream,  # type: ignore[arg-type]
            input_names=["image", "tokens"][: len(examples)],
            dynamic_axes={"image": [2, 3]} if any_size else None,
            dynamo=False,
        )
    return stream.getvalue()
