telemetry:
  enabled: false

# The UI's request for an email address.
nux:
  enabled: false

# A run already uses every core. The second lets new scans past a long training run.
concurrency:
  runs:
    max_concurrent_runs: 2

# Without this, each run prints its debug log in the terminal of `swarm ui`.
python_logs:
  python_log_level: INFO

# Capturing a step's output would start two processes a run, and hide the progress bar.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 1
