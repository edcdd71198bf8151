"""Whatever fails beneath imctop, it gives the right numbers, none, or a message."""

import collections
import concurrent.futures
import datetime
import os
import re
import subprocess

import pytest
from support import program, trees
from support.program import BUILD, CLOCK_RATE, parse, records

pytestmark = pytest.mark.native

PRELOAD = os.environ | {"LD_PRELOAD": str(BUILD / "tests/bin/faults.so")}
DIMM = "\\n".join(
    f"E:MEMORY_DEVICE_0_{key}" for key in ("DATA_WIDTH=64", "CONFIGURED_SPEED_MTS=3200")
)
# These cannot fail, or belong to the allocator, whose failures have a test of their own.
UNFAILING = {"exit_group", "getuid", "geteuid", "getgid", "getegid", "getpid", "brk", "munmap"}


@pytest.fixture
def command(counting, clock_tree):
    trees.build(clock_tree, f"run/udev/data/+dmi:id = {DIMM}")
    return program.command(*counting, "--json", "-s", "-n", 2, "-d", "2ms")


def attempt(words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False, **options)


def assert_honest(result, case):
    assert result.returncode in (0, 1, 2, 3, 4), (case, result.returncode, result.stderr)
    written = parse(result.stdout)
    assert len(written) == 3 if result.returncode == 0 else "imctop: " in result.stderr, case
    for record in written[:2]:
        rate = record["read_bytes_per_second"]
        assert record["peak_bytes_per_second"] in (None, 25.6e9), case
        assert (rate is None) == (record["quality"] == "missing"), case
        assert rate is None or record["read_bytes"] > 0, case


def in_parallel(function, cases):
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, cases))


def test_each_system_call_fails_in_turn(command, tmp_path):
    program.require("strace")
    assert attempt(["strace", "-o", tmp_path / "t", *command]).returncode == 0
    seen, cases = collections.Counter(), []
    for name in re.findall(r"^(\w+)\(", (tmp_path / "t").read_text(), re.M):
        seen[name] += 1
        # main() blocks signals first of all; what comes before is the dynamic loader's.
        if seen["rt_sigprocmask"] and name not in UNFAILING:
            cases.append(f"inject={name}:error=EIO:when={seen[name]}")

    def inject(case):
        result = attempt(["strace", "-o", "/dev/null", "-e", case, *command])
        assert_honest(result, case)
        return result.returncode

    statuses = in_parallel(inject, cases)
    assert len(cases) > 50
    assert statuses.count(1) > 15


def test_each_allocation_fails_in_turn(command):
    def inject(number):
        result = attempt(command, env=PRELOAD | {"FAULT_ALLOCATION": str(number)})
        assert_honest(result, number)
        return "injected" in result.stderr

    first = 1
    while all(in_parallel(inject, range(first, first + 100))):
        first += 100
    assert first > 100


def test_a_suspend_drops_its_interval(counting):
    samples = records(*counting, "-n", 5, "-d", 0.2, env=PRELOAD | {"FAULT_SUSPEND": "0.5"})
    (dropped,) = [sample for sample in samples if sample["quality"] != "exact"]
    assert (dropped["quality"], dropped["total_bytes"]) == ("missing", None)


def test_a_clock_step_moves_only_the_time(counting):
    samples = records(*counting, "-n", 5, "-d", 0.2, env=PRELOAD | {"FAULT_STEP": "0.5"})
    first, last = (datetime.datetime.fromisoformat(samples[i]["time"][:-1]) for i in (0, -1))
    assert (first - last).total_seconds() == pytest.approx(3600, abs=30)
    for sample in samples:
        assert (sample["quality"], sample["interval_seconds"] < 30) == ("exact", True)
        assert sample["read_bytes_per_second"] == pytest.approx(CLOCK_RATE, rel=0.05)
