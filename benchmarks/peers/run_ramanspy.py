"""RamanSPy's own protocols: `python -m benchmarks.peers.run_ramanspy SPECTRA.npz OUTPUT.npz`."""

import sys
import time

import numpy as np
from ramanspy import SpectralContainer, Spectrum
from ramanspy.preprocessing import protocols

if __name__ == "__main__":
    with np.load(sys.argv[1]) as stored:
        intensities, axis = stored["intensities"].astype(float), stored["wavenumbers"]
    start = time.process_time()
    spectra = [Spectrum(row, axis) for row in intensities]
    treated = {
        name: [s.spectral_data for s in getattr(protocols, f"georgiev2023_{name}")().apply(spectra)]
        for name in ("P1", "P2", "P3")
    }
    cpu_s = time.process_time() - start
    # P1's Gaussian blurs along every axis of an array, so here each row is mixed with the next.
    stacked = protocols.georgiev2023_P1().apply(SpectralContainer(intensities, axis)).spectral_data
    np.savez(sys.argv[2], **treated, stacked=stacked, cpu_s=cpu_s)
