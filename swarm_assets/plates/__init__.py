"""Plate science: arrays in, arrays out."""
