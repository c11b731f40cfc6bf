"""RamanSPy's own protocols: `python -m benchmarks.peers.run_ramanspy SPECTRA.npz OUTPUT.npz`."""

import sys

import numpy as np
from ramanspy import SpectralContainer
from ramanspy.preprocessing import protocols

if __name__ == "__main__":
    with np.load(sys.argv[1]) as stored:
        spectra = SpectralContainer(stored["intensities"].astype(float), stored["wavenumbers"])
    treated = {
        name: getattr(protocols, f"georgiev2023_{name}")().apply(spectra).spectral_data
        for name in ("P1", "P2", "P3")
    }
    np.savez(sys.argv[2], **treated)
