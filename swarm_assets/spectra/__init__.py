"""Raman science: arrays in, arrays out."""
