"""The report's figures, each drawn with Matplotlib only if its data has changed."""
