"""Every speed benchmark, each in a fresh process: `python -m benchmarks [--full]`."""

import subprocess
import sys

for area in ("pipeline", "geometry", "timelapse", "conclusions", "review", "raman"):
    print(f"\n## {area}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{area}", *sys.argv[1:]], check=True)
