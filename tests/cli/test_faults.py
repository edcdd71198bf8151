"""Whatever fails beneath imctop, it gives the right numbers, none, or a message."""

import bisect
import collections
import concurrent.futures
import datetime
import os
import random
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
UNFAILING |= {"futex"}  # a wake-up within setlocale(3)


@pytest.fixture
def command(counting, clock_tree):
    trees.build(clock_tree, f"run/udev/data/+dmi:id = {DIMM}")
    return program.command(*counting, "--json", "-s", "-n", 2, "-d", "5ms")


def attempt(words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False, **options)


def assert_honest(result, case):
    """Returns whether the figures are also as near the truth as a busy machine allows."""
    assert result.returncode in (0, 1, 2, 3, 4), (case, result.returncode, result.stderr)
    written = parse(result.stdout)
    assert len(written) == 3 if result.returncode == 0 else "imctop: " in result.stderr, case
    samples = [record for record in written if record["type"] == "sample"]
    counted = [record for record in samples if record["quality"] != "missing"]
    for record in samples:
        assert record["peak_bytes_per_second"] in (None, 25.6e9), case
        assert (record["total_bytes"] is None) == (record["quality"] == "missing"), case
    for summary in written[len(samples) :]:
        assert (summary["total_bytes"] or 0) == sum(item["total_bytes"] for item in counted), case
    rates = [item[f"{way}_bytes_per_second"] for item in counted for way in ("read", "write")]
    exact = [item for item in counted if item["quality"] == "exact"]
    moved = [item["total_bytes"] / item["interval_seconds"] / 2 for item in exact]
    return rates == pytest.approx([CLOCK_RATE] * len(rates), rel=0.02) and moved == pytest.approx(
        [CLOCK_RATE] * len(moved), rel=0.25
    )


def honest_attempt(case, words, **options):
    """A fault repeats, and a late wake-up does not."""
    for _ in range(8):
        result = attempt(words, **options)
        if assert_honest(result, case):
            return result
    raise AssertionError(f"{case} gives wrong figures: {result.stdout}")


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
        return honest_attempt(case, ["strace", "-o", "/dev/null", "-e", case, *command]).returncode

    statuses = in_parallel(inject, cases)
    assert len(cases) > 50
    assert statuses.count(1) > 15


def test_each_allocation_fails_in_turn(command):
    def inject(number):
        environment = PRELOAD | {"FAULT_ALLOCATION": str(number)}
        return "injected" in honest_attempt(number, command, env=environment).stderr

    count = bisect.bisect(range(1, 10**6), False, key=lambda number: not inject(number))
    # Nearly all the early ones are the same few, for one built-in description after another.
    early = random.Random(1).sample(range(60, count - 700), 250)
    injected = in_parallel(inject, [*range(1, 60), *early, *range(count - 700, count)])
    assert injected.count(True) > 950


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
