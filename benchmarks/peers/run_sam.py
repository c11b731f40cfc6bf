"""SAM 2.1 tiny with one click in each colony: `python -m benchmarks.peers.run_sam SET`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import Sam2Model, Sam2Processor

from benchmarks.peers.offers import Picture, keep_offers

NAME = "facebook/sam2.1-hiera-tiny"


def prepare(model: Sam2Model, processor: Sam2Processor, picture: Picture) -> Callable[[], list]:
    points = [[[list(click)] for click in picture.clicks()]]
    labels = [[[1]] * len(picture.colonies)]

    @torch.inference_mode()
    def offers() -> list[np.ndarray]:
        """A click gives three masks. First those that SAM rates highest, then the truest."""
        inputs = processor(
            picture.rgb, input_points=points, input_labels=labels, return_tensors="pt"
        )
        outputs = model(**inputs, multimask_output=True)
        masks = processor.post_process_masks(outputs.pred_masks, inputs["original_sizes"])[
            0
        ].numpy()
        truest = [
            np.argmax([np.count_nonzero(m & colony) / np.count_nonzero(m | colony) for m in three])
            for three, colony in zip(masks, picture.colonies, strict=True)
        ]
        choices = outputs.iou_scores[0].argmax(1).numpy(), truest
        return [masks[np.arange(len(masks)), chosen].any(0) for chosen in choices]

    return offers


if __name__ == "__main__":
    torch.set_num_threads(1)
    sam = Sam2Model.from_pretrained(NAME, use_kernels=False), Sam2Processor.from_pretrained(NAME)
    keep_offers("sam", Path(sys.argv[1]), partial(prepare, *sam))
