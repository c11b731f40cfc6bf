"""A program that fine-tunes on a data folder's corrections and prints the scores as JSON."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from swarm_assets.errors import UserError


def main(data: Path) -> None:
    from swarm_assets.defs.training.finetune import fine_tune_plate_net

    try:
        outcome = fine_tune_plate_net(data)
    except UserError as error:
        sys.exit(" ".join(str(error).split()))
    print(json.dumps(asdict(outcome) | {"verdict": outcome.verdict, "promoted": outcome.promoted}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
