import os
import re
import signal
import sys
from pathlib import Path

import pytest

from swarm_assets.measuring import views
from swarm_assets.measuring.stages import dishes
from swarm_assets_tests.scanned import OPTIONS, tables

distributed = pytest.importorskip("distributed")
CHECKOUT = Path(__file__).parents[2]
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None}


def die_once(cache, model, search):
    mark = Path(cache.root).parents[2] / "killed"
    if search.scan.file == "plate 2.png" and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return views.locate(cache, model, search)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    folder, undisturbed, swarm, monkeypatch
):
    monkeypatch.setattr(dishes, "locate", die_once)
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        source = undisturbed.scans / "lab"
        swarm(folder, "measure", source, *OPTIONS, "--cluster", cluster.scheduler_address)
    assert (folder.root / "killed").exists()
    assert tables(folder) == tables(undisturbed)


@pytest.mark.skipif(os.name == "nt", reason="SLURM's commands are stood in for by shell scripts")
def test_the_documented_slurm_script_measures_a_folder(folder, undisturbed, tmp_path, monkeypatch):
    jobqueue = pytest.importorskip("dask_jobqueue")
    commands = {
        "sbatch": f'cp "$1" {tmp_path}/job; bash {tmp_path}/job >{tmp_path}/log 2>&1 &\n'
        'echo "Submitted batch job $!"',
        "scancel": f'echo "$1" >>{tmp_path}/cancelled',
    }
    for name, body in commands.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}")

    class OneLoopbackJob(jobqueue.SLURMCluster):
        def __init__(self, **options):
            options |= {"cores": 1, "processes": 1, "scheduler_options": LOOPBACK, "nanny": False}
            super().__init__(**options, worker_extra_args=["--host 127.0.0.1", "--no-dashboard"])

        def scale(self, n=None, jobs=0):
            return super().scale(n, jobs=min(jobs, 1))

    monkeypatch.setattr(jobqueue, "SLURMCluster", OneLoopbackJob)
    arguments = [undisturbed.scans / "lab", *OPTIONS, "--data", folder.root]
    monkeypatch.setattr(sys, "argv", ["on_slurm.py", *map(str, arguments)])
    page = (CHECKOUT / "docs" / "lab.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})

    assert "#SBATCH" in (tmp_path / "job").read_text()
    assert (tmp_path / "cancelled").read_text().strip().isdigit()
    assert tables(folder) == tables(undisturbed)
