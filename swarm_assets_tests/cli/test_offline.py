"""Nothing leaves the computer. The pages that keep running are watched in test_ui.py."""

import json
import socket
import subprocess
import sys

import pytest

from swarm_assets.cli import main
from swarm_assets_tests.traced import (
    STRACE,
    as_a_user_has_it,
    beyond_loopback,
    destinations,
    traced,
)

# One process for all, as starting takes longer than most of them. The connection is to a socket
# of the test's own, and shows that connections are seen.
PROGRAM = """
import json, socket, sys
from swarm_assets.cli import main
socket.create_connection(("127.0.0.1", int(sys.argv[1]))).close()
for arguments in json.loads(sys.argv[2]):
    main(arguments.split(), standalone_mode=False)
"""
COMMANDS = [
    "init .",
    "demo --workers 1",
    "measure strains --workers 0",
    "samples strains",
    "compare strains --by strain",
    "report strains",
    "export strains --format all",
    "review --orphans",
    "suggest --workers 0",
    "train --epochs 1 --steps 1 --workers 0",
    "models rollback",
    "raman identify data/spectra/unknowns",
    "sql describe",
    "forget series",
]


def test_every_command_is_watched():
    assert {line.split()[0] for line in COMMANDS} | {"ui"} == set(main.commands)


def test_an_outside_address_or_a_name_lookup_in_a_log_is_found():
    line = '7 connect(3, {{sa_family=AF_INET, sin_port=htons({}), sin_addr=inet_addr("{}")}}, 16)'
    log = [
        line.format(443, "192.0.2.1"),
        line.format(53, "127.0.0.53"),
        line.format(80, "127.0.0.1"),
    ]
    assert beyond_loopback("\n".join(log)) == {("192.0.2.1", 443), ("127.0.0.53", 53)}


@pytest.mark.skipif(not STRACE, reason="needs strace")
def test_no_command_reaches_beyond_loopback_or_writes_an_id(unpack, tmp_path):
    log, home = tmp_path / "log", tmp_path / "home"
    with socket.create_server(("127.0.0.1", 0)) as own:
        port = own.getsockname()[1]
        command = [*traced(log), sys.executable, "-c", PROGRAM, str(port), json.dumps(COMMANDS)]
        place = unpack("lab").root.parent
        subprocess.run(command, cwd=place, env=as_a_user_has_it(home), check=True)
    assert ("127.0.0.1", port) in destinations(log.read_text())
    assert beyond_loopback(log.read_text()) == set()
    written = [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()]
    assert [name for name in written if "font" not in name and "swarm_assets" not in name] == []
