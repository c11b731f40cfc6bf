"""Measures swarm plates and identifies bacteria from Raman spectra."""
