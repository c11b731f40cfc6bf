telemetry:
  enabled: false

# A run already uses every core. The second lets new scans past a long training run.
concurrency:
  runs:
    max_concurrent_runs: 2

retention:
  sensor:
    purge_after_days:
      skipped: 1
