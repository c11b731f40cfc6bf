"""Sample sheets and name patterns: text in, conditions out."""
