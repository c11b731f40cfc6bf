"""The report's figures, written straight as SVG: Matplotlib would double a small run's time."""
