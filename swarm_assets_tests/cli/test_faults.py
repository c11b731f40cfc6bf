"""Each fault ends with the tables of an undisturbed run, or a clear error and the earlier ones."""

import errno
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
import tifffile

from swarm_assets.defs.measuring.automation import close_dead_runs
from swarm_assets.defs.running import open_instance
from swarm_assets.measuring import results, views
from swarm_assets.measuring.stages import dishes, features
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.scanned import OPTIONS, query, save_scan, start, tables

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


@pytest.fixture
def behind(measured, undisturbed, swarm):
    """One plate is published; three are still to be computed."""
    source = measured.scans / "lab"
    for number in (1, 2, 3):
        (source / f"plate {number}.png").unlink()
    shutil.rmtree(measured.derived)
    swarm(measured, "measure", source)
    shutil.copytree(undisturbed.scans / "lab", source, dirs_exist_ok=True)
    return measured


def hear_ctrl_c():
    """Even if the tests were started in the background."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.002)


@posix
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_run_stopped_while_measuring_or_publishing_resumes(behind, undisturbed, swarm, stop):
    earlier, final, chance = tables(behind), tables(undisturbed), random.Random(stop)
    for moment in (
        lambda: len(list(behind.derived.glob("plates/*/views/*/[!.]*"))) > 1,
        (behind.root / ".publishing").exists,
    ):
        with start(behind, "measure", "lab", "--workers", "1", preexec_fn=hear_ctrl_c) as process:
            wait_for(moment, process)
            workers = psutil.Process(process.pid).children()
            time.sleep(chance.uniform(0, 0.15))
            # Ctrl-C reaches the whole group; after a kill, the workers must end by themselves.
            (os.killpg if stop == "SIGINT" else os.kill)(process.pid, getattr(signal, stop))
            output = process.communicate(timeout=60)[0]
        assert process.returncode != 0
        assert "Traceback" not in output
        alive = psutil.wait_procs(workers, timeout=0.5)[1]
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
        assert tables(behind) in (earlier, final)
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == final
    with open_instance(behind) as instance:
        close_dead_runs(instance, behind)
        assert all(run.is_finished for run in instance.get_runs())


def crash_on_plate_2(cache, model, search):
    return os._exit(1) if search.scan.file == "plate 2.png" else views.locate(cache, model, search)


def test_a_worker_that_crashes_costs_one_file_until_the_next_run(
    behind, undisturbed, swarm, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(dishes, "locate", crash_on_plate_2)
        output = swarm(behind, "measure", behind.scans / "lab", "--workers", "1").output
    assert "plate 2.png: the worker crashed" in output
    assert query(behind, "SELECT count(*) FROM plates") == [(3,)]
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == tables(undisturbed)


def test_a_plate_that_cannot_be_measured_has_a_failed_row(behind, undisturbed, swarm, monkeypatch):
    def fail_on_plate_2(plate):
        return 1 / 0 if plate.file == "plate 2.png" else results.measure_plate(plate)

    with monkeypatch.context() as patch:
        patch.setattr(features, "measure_plate", fail_on_plate_2)
        assert "plate 2.png, dish 1" in swarm(behind, "measure", behind.scans / "lab").output
    failed = "SELECT file, colony_area_px FROM plates WHERE status = 'failed'"
    assert query(behind, failed) == [("plate 2.png", None)]
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == tables(undisturbed)


def test_a_disk_that_fills_while_measuring(behind, undisturbed, swarm, monkeypatch):
    earlier, write_bytes = tables(behind), Path.write_bytes

    def write_half(path, content):
        if "masks" not in path.parts:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        assert "No space" in swarm(behind, "measure", behind.scans / "lab", exit_code=1).output
    assert tables(behind) == earlier
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == tables(undisturbed)


@posix
@pytest.mark.parametrize("victim", ["history", "database"])
def test_a_disk_too_full_for_the_history_or_the_database(behind, undisturbed, swarm, victim):
    import resource

    earlier = tables(behind)
    room = 1000 if victim == "history" else behind.database.stat().st_size + 1000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = start(behind, "measure", behind.scans / "lab", "--workers", "0", preexec_fn=limit)
    output = process.communicate()[0]
    assert process.returncode == 1
    assert "Earlier results are intact" in output and "Traceback" not in output
    assert tables(behind) == earlier
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == tables(undisturbed)


def test_a_read_only_scan_folder_is_left_exactly_as_it_was(undisturbed, folder, swarm, tmp_path):
    source = Path(shutil.copytree(undisturbed.scans / "lab", tmp_path / "lab"))
    paths = [*source.iterdir(), source]
    for path in paths:
        path.chmod(0o555)
    before = [path.stat().st_ctime_ns for path in paths]
    swarm(folder, "measure", source, *OPTIONS)
    assert [path.stat().st_ctime_ns for path in paths] == before
    assert tables(folder) == tables(undisturbed)
    source.chmod(0o755)


def test_a_scan_that_changes_as_it_is_read_spoils_nothing(behind, undisturbed, swarm, monkeypatch):
    def overwrite_first(cache, model, search):
        if search.scan.file == "plate 1.png":
            save_scan(search.scan.path, 5)
        return views.locate(cache, model, search)

    with monkeypatch.context() as patch:
        patch.setattr(dishes, "locate", overwrite_first)
        assert "finished copying" in swarm(behind, "measure", behind.scans / "lab").output
    shutil.copy2(undisturbed.scans / "lab" / "plate 1.png", behind.scans / "lab")
    swarm(behind, "measure", behind.scans / "lab")
    assert tables(behind) == tables(undisturbed)


def test_a_folder_that_is_missing_or_empty_or_goes_midway_keeps_its_results(
    behind, undisturbed, swarm, monkeypatch
):
    earlier, source, away = tables(behind), behind.scans / "lab", behind.root / "away"

    def unmount_first(cache, model, search):
        source.rename(away)
        return views.locate(cache, model, search)

    with monkeypatch.context() as patch:
        patch.setattr(dishes, "locate", unmount_first)
        assert "No result was changed" in swarm(behind, "measure", source, exit_code=1).output
    assert "No result was changed" in swarm(behind, "measure", source, exit_code=1).output
    source.mkdir()
    assert "No result was changed" in swarm(behind, "measure", source, exit_code=1).output
    assert tables(behind) == earlier
    source.rmdir()
    away.rename(source)
    swarm(behind, "measure", source)
    assert tables(behind) == tables(undisturbed)


def test_two_runs_at_once_share_the_work(undisturbed, folder):
    source = undisturbed.scans / "lab"
    runs = [start(folder, "measure", source, *OPTIONS, "--workers", "0") for _ in range(2)]
    outputs = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert "(4 computed now)" in outputs and "(0 computed now)" in outputs
    assert tables(folder) == tables(undisturbed)


def test_what_is_derived_can_be_deleted_or_emptied(measured, undisturbed, swarm):
    for path in measured.derived.glob("plates/*/*/*/*"):
        path.write_bytes(b"")
    assert "(4 computed now)" in swarm(measured, "measure", "lab").output
    shutil.rmtree(measured.derived)
    shutil.rmtree(measured.reports)
    measured.database.chmod(0o644)
    measured.database.unlink()
    swarm(measured, "measure", "lab")
    assert tables(measured) == tables(undisturbed)
    overlays = query(measured, "SELECT overlay FROM plates")
    assert all((measured.root / overlay).exists() for (overlay,) in overlays)


def test_a_moved_data_folder_carries_on(measured, undisturbed, swarm, tmp_path):
    moved = DataFolder(measured.root.rename(tmp_path / "Zoë's data"))
    assert "(0 computed now)" in swarm(moved, "measure", moved.scans / "lab").output
    assert tables(moved) == tables(undisturbed)
    assert not measured.root.exists()


def test_a_data_folder_from_a_newer_release_is_left_alone(measured, swarm):
    (measured.root / "format-version").write_text("99\n")
    before = {path: path.stat().st_mtime_ns for path in measured.root.rglob("*")}
    for command in (("measure", "lab"), ("forget", "lab"), ("sql", "from plates")):
        assert "Upgrade" in swarm(measured, *command, exit_code=1).output
    assert {path: path.stat().st_mtime_ns for path in measured.root.rglob("*")} == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_files_past_the_limits_are_refused_under_a_memory_cap(measured):
    import resource

    # 22 GB of pixels, in a file that takes no room on the disk.
    shape = (60_000, 60_000, 3)
    tifffile.imwrite(measured.scans / "lab" / "huge.tif", shape=shape, dtype="uint16", bigtiff=True)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    process = start(measured, "measure", "lab", "--workers", "0", preexec_fn=limit)
    assert "huge.tif: 60000 × 60000 pixels is past the limit" in process.communicate()[0]
    assert process.returncode == 0

    with (spectra := measured.root / "huge.csv").open("wb") as file:
        file.truncate(5 * 10**9)
    process = start(measured, "raman", "convert", str(spectra), preexec_fn=limit)
    assert "limit is 2 GB" in process.communicate()[0]
    assert process.returncode == 1
