"""The local page for checking and correcting plates."""
