telemetry:
  enabled: false

# A run already uses every core.
concurrency:
  runs:
    max_concurrent_runs: 1

retention:
  sensor:
    purge_after_days:
      skipped: 1
