"""Spectral data sets in the data folder: their settings, models, results and tables."""
