import errno
import os
import socket

import pytest

from swarm_assets.errors import UserError
from swarm_assets.store import workers
from swarm_assets.store.workers import CRASHED, Failure, Pool


def square(number):
    if number == 3:
        os._exit(1)
    if number == 5:
        raise ValueError("five")
    return number**2


def fill_disk(_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_crash_or_an_error_costs_only_its_own_item():
    with Pool(2) as pool:
        results = dict(pool.map(square, range(9), "Squaring"))
    assert results.pop(3) == CRASHED
    failure = results.pop(5)
    assert isinstance(failure, Failure)
    assert "ValueError: five" in failure.reason
    assert results == {number: number**2 for number in (0, 1, 2, 4, 6, 7, 8)}


def test_a_full_disk_is_no_item_s_fault():
    with Pool(1) as pool, pytest.raises(OSError, match="No space"):
        list(pool.map(fill_disk, range(3), "Filling"))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_PATIENCE_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with Pool(cluster=address) as pool, pytest.raises(UserError, match=address):
            list(pool.map(square, [1], "Squaring"))
