"""Networks, their training and export, and the bundled weights."""
