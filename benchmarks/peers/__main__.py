"""Our accuracy and speed beside other tools'. `make peers` installs them and runs this.

FOLDER is as for benchmarks.growth. The peers' results are kept in .peers/results.
"""

from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from benchmarks.growth import load_folds
from benchmarks.peers import plates, spectra


@click.command(help=__doc__)
@click.option("--folds", metavar="FOLDER", type=click.Path(exists=True, path_type=Path))
def main(folds: Path | None) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    title = "growth_net, labs left out" if folds else "growth_net, TRAINED ON THESE PICTURES"
    print(*plates.tables(load_folds(folds), title), "", sep="\n", flush=True)
    print(*spectra.table(), sep="\n")


if __name__ == "__main__":
    main()
