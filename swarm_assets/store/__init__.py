"""The data folder: cached results, corrections, DuckDB and the MLflow registry."""
