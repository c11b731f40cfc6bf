"""An experiment's results as files for other programs and other people."""
