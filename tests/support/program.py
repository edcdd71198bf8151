"""Running the built imctop."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IMCTOP_BUILD", SOURCE / "build")).resolve()
IMCTOP = BUILD / "imctop"
WORKLOAD = BUILD / "tests/bin/workload"
CLOCK_RATE = 64e9  # a counter that counts nanoseconds, at 64 bytes each
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def command(*arguments):
    return [str(word) for word in (IMCTOP, *arguments)]


def run(*arguments, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    result = subprocess.run(command(*arguments), timeout=120, check=False, **options)
    assert result.returncode == status, result.stderr
    return result


@contextlib.contextmanager
def started(words, **options):
    """A process that does not outlive the block."""
    with subprocess.Popen([str(word) for word in words], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def running(*arguments, **options):
    return started(command(*arguments), **{"stdout": subprocess.PIPE, "text": True} | options)


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line]


def unwrapped(text):
    """Text for people on one line, with single spaces."""
    return " ".join(text.split())


def records(*arguments, **options):
    return parse(run("--json", *arguments, **options).stdout)


def assert_contains(now, then, where="records"):
    """`now` has all that `then` has, and perhaps more keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_contains(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, value in enumerate(then):
            assert_contains(now[index], value, f"{where}[{index}]")
    else:
        assert now == then, where


def listing(root, *arguments, **options):
    (machine,) = records("--list", "--sysroot", root, *arguments, **options)
    return machine


def wait_for(condition, seconds=20):
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "it never happened"
        time.sleep(min(0.02 + waited / 10, 0.2))  # looking takes CPU time from what is awaited
    return result


def on_one_cpu():
    """For preexec_fn."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def marks_seen(count, recording):
    """A shell command that waits until imctop has recorded so many marks."""
    found = f'grep -c \'"type":"mark"\' {recording}'
    return f'until [ "$({found})" -ge {count} ]; do sleep 0.02; done'


def is_static():
    return b"INTERP" not in subprocess.check_output(["readelf", "--program-headers", IMCTOP])


def capture(*arguments, status=0, **options):
    result = subprocess.run(
        [BUILD / "imctop-capture", *arguments],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert result.returncode == status, result.stderr
    return result


def paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def require(*programs):
    for name in programs:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")


def require_perf():
    if os.geteuid() != 0 and paranoid_level() > 0:
        pytest.skip("counting on a whole CPU needs root here")


def require_namespaces():
    """A chroot whose root is not a mount point allows no mount namespace, even to root."""
    if subprocess.run(["unshare", "-mu", "true"], check=False).returncode != 0:
        pytest.skip("cannot make namespaces here")


def require_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")
