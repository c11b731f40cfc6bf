"""Correcting the axis from the spectrum of a standard."""

from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra.filters import despike, noise_sd
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

# Polystyrene's are the well-separated bands among those of ASTM E1840.
BANDS_CM1 = {
    "polystyrene": (620.9, 795.8, 1001.4, 1031.8, 1155.3, 1602.3, 2852.4, 2904.5, 3054.3),
    "silicon": (520.7,),
}
STRONGEST_BAND_CM1 = {"polystyrene": 1001.4, "silicon": 520.7}
MAX_ERROR_CM1 = 20.0
_BAND_SEARCH_CM1 = 9.0


@dataclass(frozen=True)
class Calibration:
    """Where the bands of `material` were `found_cm1`, and where they belong."""

    material: str
    found_cm1: FloatArray
    true_cm1: FloatArray

    def corrected(self, wavenumbers: FloatArray) -> FloatArray:
        """An offset from one band, a line from several; held level beyond the outermost."""
        errors = self.true_cm1 - self.found_cm1
        fit = np.polyfit(self.found_cm1, errors, int(len(errors) >= 4))
        return wavenumbers + np.polyval(fit, np.clip(wavenumbers, *self.found_cm1[[0, -1]]))

    def apply(self, spectra: Spectra) -> Spectra:
        return replace(spectra, wavenumbers=self.corrected(spectra.wavenumbers))


def calibrate(standard: Spectra) -> Calibration:
    """Recognise polystyrene or silicon by its strongest band, and find the others near theirs."""
    from scipy.signal import find_peaks

    usable = (standard.wavenumbers > 400) & np.isfinite(standard.intensities).all(axis=0)
    axis = standard.wavenumbers[usable]
    if len(axis) > 16 and not standard.axis_fault:
        signal = despike(standard.intensities[:, usable]).mean(axis=0)
        tops, measures = find_peaks(signal, prominence=10 * noise_sd(signal[None])[0], width=0)
        middles = (measures["left_ips"] + measures["right_ips"]) / 2
        # The middle at half height is steady under noise; a shoulder pulls it, and then the top is.
        places = np.where(np.abs(middles - tops) < 1, middles, tops)
        peaks_cm1 = np.interp(places, np.arange(len(axis)), axis)
        heights = measures["prominences"]
        for material in BANDS_CM1:
            if calibration := _match(material, peaks_cm1, heights):
                return calibration
    raise UnreadableSpectra(
        "it shows neither polystyrene's bands nor silicon's, within"
        f" {MAX_ERROR_CM1:g} cm-1 of where they belong."
    )


def _match(material: str, peaks_cm1: FloatArray, heights: FloatArray) -> Calibration | None:
    if not (peaks_cm1 < 1800).any():
        return None
    error = peaks_cm1[np.argmax(heights * (peaks_cm1 < 1800))] - STRONGEST_BAND_CM1[material]
    if abs(error) > MAX_ERROR_CM1:
        return None
    pairs = []
    for band in BANDS_CM1[material]:
        near = np.abs(peaks_cm1 - error - band) < _BAND_SEARCH_CM1
        if near.any():
            pairs.append((peaks_cm1[np.argmax(heights * near)], band))
    if len(pairs) < min(4, len(BANDS_CM1[material])):
        return None
    return Calibration(material, *np.array(pairs).T)
