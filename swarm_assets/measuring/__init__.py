"""From an experiment's scans to its rows in the database, computing only what is not cached."""
