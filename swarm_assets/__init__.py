"""Measures swarm plates and identifies bacteria from Raman spectra."""

import os

# Nothing leaves the computer. The libraries read these as they are imported, and every process
# of ours, a cluster's workers included, imports this package first.
os.environ.update(
    DAGSTER_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",  # Its page would fetch a price list of language models.
    ORT_DISABLE_TELEMETRY="1",
)
