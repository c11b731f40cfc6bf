"""Classifiers of Raman spectra. All but the ResNet run on NumPy alone."""
