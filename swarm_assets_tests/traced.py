"""Watching, through strace, where a command and all its processes connect to."""

import ipaddress
import os
import re
import shutil

STRACE = shutil.which("strace")
_DESTINATION = re.compile(r'sin6?_port=htons\((\d+)\)[^"}]*"([^"]+)"')
_DNS_PORT = 53


def traced(log):
    """What to put before a command. Only these calls stop it, so it is hardly slowed."""
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return [STRACE, "-f", "-qq", "--seccomp-bpf", "-e", calls, "-e", "signal=none", "-o", str(log)]


def as_a_user_has_it(home):
    """An environment with none of the switches and hints by which libraries know to keep quiet."""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    home.mkdir(exist_ok=True)
    return kept | {"HOME": str(home), "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}


def destinations(log):
    return {(address, int(port)) for port, address in _DESTINATION.findall(log)}


def beyond_loopback(log):
    """A name server on loopback counts too, since it passes the question on."""

    def is_loopback(text):
        return ipaddress.ip_address(text.removeprefix("::ffff:")).is_loopback

    return {
        (to, port) for to, port in destinations(log) if port == _DNS_PORT or not is_loopback(to)
    }
