"""Whatever fails beneath imctop, it gives the right numbers, none, or a message."""

import bisect
import collections
import concurrent.futures
import datetime
import gzip
import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import program, trees
from support.program import BUILD, CLOCK_RATE, SOURCE, parse, records
from support.samples import mark, save, stream, with_nodes

pytestmark = pytest.mark.no_leak_check

PRELOAD = {"LD_PRELOAD": str(BUILD / "tests/bin/faults.so")}
preloading = pytest.mark.skipif(program.is_static(), reason="a static file preloads nothing")
#: With this, the figures are exact however busy the machine is.
EXACT = PRELOAD | {"FAULT_EXACT": "1"}
DIMM = "\\n".join(
    f"E:MEMORY_DEVICE_0_{key}" for key in ("DATA_WIDTH=64", "CONFIGURED_SPEED_MTS=3200")
)
# These cannot fail, or belong to the allocator, whose failures have a test of their own.
UNFAILING = {"exit_group", "getuid", "geteuid", "getgid", "getegid", "getpid", "brk", "munmap"}
UNFAILING |= {"clock_gettime", "futex"}  # the latter is a wake-up within setlocale(3)


@pytest.fixture
def command(counting, clock_tree):
    trees.build(clock_tree, f"run/udev/data/+dmi:id = {DIMM}")
    trees.build(clock_tree, "var/lib/imctop")
    of_another_cpu = SOURCE / "tests/recordings/calibration-version-1.json"
    shutil.copy(of_another_cpu, clock_tree / "var/lib/imctop/calibration.json")
    return program.command(*counting, "--json", "-s", "-n", 2, "-d", "5ms")


def attempt(words, variables=None, **options):
    options |= {"env": os.environ | (variables or {}), "capture_output": True, "text": True}
    return subprocess.run(words, timeout=60, check=False, **options)


def honest_attempt(case, words, variables):
    result = attempt(words, EXACT | variables)
    assert result.returncode in (0, 1, 2, 3, 4), (case, result.returncode, result.stderr)
    written = parse(result.stdout)
    assert len(written) == 3 if result.returncode == 0 else "imctop: " in result.stderr, case
    samples = [record for record in written if record["type"] == "sample"]
    for sample in samples:
        assert sample["peak_bytes_per_second"] in (None, 25.6e9), case
        assert sample["quality"] in ("exact", "partial", "missing"), case
        for way in ("read", "write"):
            moved, rate = sample[f"{way}_bytes"], sample[f"{way}_bytes_per_second"]
            whole = round(CLOCK_RATE * sample["interval_seconds"])
            if sample["quality"] == "missing":
                assert (moved, rate) == (None, None), case
            else:
                assert rate == pytest.approx(CLOCK_RATE), case
                assert moved == whole if sample["quality"] == "exact" else 0 < moved <= whole, case
    for summary in written[len(samples) :]:
        assert (summary["total_bytes"] or 0) == sum(s["total_bytes"] or 0 for s in samples), case
    return result


def in_parallel(function, cases):
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, cases))


def system_calls(command, folder, **options):
    """What to give strace so that each of a run's calls fails."""
    program.require("strace")
    assert attempt(["strace", "-o", folder / "calls", *command], **options).returncode == 0
    seen, cases = collections.Counter(), []
    for name, rest in re.findall(r"^(\w+)\((.*)", (folder / "calls").read_text(), re.M):
        seen[name] += 1
        # main() blocks signals first of all; what comes before is the dynamic loader's.
        if seen["rt_sigprocmask"] and name not in UNFAILING and "MAP_ANONYMOUS" not in rest:
            cases.append(
                ["strace", "-o", "/dev/null", "-e", f"inject={name}:error=EIO:when={seen[name]}"]
            )
    return cases


@preloading
def test_each_system_call_fails_in_turn(command, tmp_path):
    cases = system_calls(command, tmp_path, variables=EXACT)
    statuses = in_parallel(lambda case: honest_attempt(case, case + command, {}).returncode, cases)
    assert len(cases) > 50
    assert statuses.count(1) > 15


def outcome(words, folder, **options):
    """All that it wrote, in a directory of its own; or None if it said that something is wrong."""
    with tempfile.TemporaryDirectory(dir=folder) as place:
        result = attempt(words, cwd=place, **options)
        written = {path.name: path.read_text() for path in Path(place).iterdir()}
    assert result.returncode in (0, 1, 2), (words, result.returncode, result.stderr)
    assert result.returncode == 0 or "imctop: " in result.stderr, words
    return None if "imctop: " in result.stderr else (result.stdout, written)


@pytest.fixture
def looking_back(tmp_path):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/a").write_bytes(
        gzip.compress(stream([*map(with_nodes, (1, 2, 3)), mark(3, "x")]).encode())
    )
    before = save(tmp_path / "log/b", map(with_nodes, (4, 5, 6)))
    words = [
        "--replay",
        tmp_path / "log",
        "--from",
        "-5",
        "-d",
        2,
        "--svg",
        "s",
        "--trace",
        "t",
        "--json",
    ]
    return program.command(
        *words, "--compare", before, "--fail-above", "total_bytes_per_second=99%"
    )


def test_looking_back_gives_the_same_or_says_why_not(looking_back, tmp_path):
    right = outcome(looking_back, tmp_path)
    cases = system_calls(looking_back, tmp_path, cwd=tmp_path)
    outcomes = in_parallel(lambda case: outcome([*case, *looking_back], tmp_path), cases)
    assert right and outcomes.count(None) > 20
    assert [
        case for case, found in zip(cases, outcomes, strict=True) if found not in (right, None)
    ] == []


@pytest.mark.own_allocator
@preloading
def test_looking_back_without_memory(looking_back, tmp_path):
    def inject(number):
        return outcome(
            looking_back,
            tmp_path,
            variables=PRELOAD | {"FAULT_ALLOCATION": str(number), "FAULT_SPARE_JSON": "1"},
        )

    right, outcomes = (
        outcome(looking_back, tmp_path),
        in_parallel(inject, random.Random(1).sample(range(1, 6000), 300)),
    )
    assert outcomes.count(None) > 100
    assert [found for found in outcomes if found not in (right, None)] == []


def test_a_command_with_marks_adds_up_or_says_why_not(counting, tmp_path):
    words = program.command(
        *counting, "-j", "-q", "-o-", "-r", 2, "--", "sh", "-c", 'echo a >>"$IMCTOP_MARK"'
    )

    def inject(case):
        result = attempt([*case, *words])
        assert result.returncode == 0 or (
            result.returncode >= 125 and "imctop: " in result.stderr
        ), (case, result)
        summaries = [item for item in parse(result.stdout) if item["type"] == "summary"]
        assert len(summaries) == 2 or result.returncode != 0, case
        for summary in summaries:
            parts = [row["total_bytes"] or 0 for row in summary["phases"]]
            if parts:
                assert sum(parts) == (summary["total_bytes"] or 0), case
            else:
                assert summary.get("marks_lost") or "imctop: " in result.stderr, case
        return result.returncode

    # Blocking a signal cannot fail, and glibc's fork() relies on that. Nor can a look at our own
    # child, and a close() that fails has closed.
    cases = [
        case
        for case in system_calls(words, tmp_path)
        if not re.search("=(rt_sigprocmask|waitid|close):", case[-1])
    ]
    assert in_parallel(inject, cases).count(125) > 15


def test_a_last_mark_is_read_even_if_another_child_woke_imctop(counting):
    """An orphan ends, and strace holds imctop's look at its children until the command has too."""
    program.require("strace")
    slow_looks = ["strace", "-o", "/dev/null", "-e", "inject=waitid:delay_enter=600000"]
    script = '(true &); sleep 0.3; echo "score 7" >>"$IMCTOP_MARK"'
    result = attempt(slow_looks + program.command(*counting, "-jqo-", "--", "sh", "-c", script))
    (summary,) = parse(result.stdout)
    assert (summary.get("score"), summary.get("marks_lost")) == (7, None)


def test_a_mark_written_between_two_reads_counts_once(counting):
    program.require("strace")
    slow_reads = ["strace", "-o", "/dev/null", "-e", "inject=pread64:delay_enter=200000"]
    script = 'exec >"$IMCTOP_MARK"; sleep 0.3; echo one; sleep 1'
    result = attempt(slow_reads + program.command(*counting, "-jo-", "--", "sh", "-c", script))
    assert [item["name"] for item in parse(result.stdout) if item["type"] == "mark"] == ["one"]


@pytest.mark.own_allocator
@preloading
def test_each_allocation_fails_in_turn(command):
    def inject(number):
        return (
            "injected" in honest_attempt(number, command, {"FAULT_ALLOCATION": str(number)}).stderr
        )

    count = bisect.bisect(range(1, 10**6), False, key=lambda number: not inject(number))
    # Nearly all the early ones are the same few, for one built-in description after another.
    early = random.Random(1).sample(range(60, count - 700), 250)
    injected = in_parallel(inject, [*range(1, 60), *early, *range(count - 700, count)])
    assert injected.count(True) > 950


@preloading
def test_a_suspend_drops_its_interval(counting):
    samples = records(
        *counting, "-n", 6, "-d", 0.02, env=os.environ | EXACT | {"FAULT_SUSPEND": "5"}
    )
    (dropped,) = [sample for sample in samples if sample["quality"] != "exact"]
    assert (dropped["quality"], dropped["total_bytes"]) == ("missing", None)


@preloading
def test_a_clock_step_moves_only_the_time(counting):
    samples = records(*counting, "-n", 6, "-d", 0.02, env=os.environ | EXACT | {"FAULT_STEP": "5"})
    first, last = (datetime.datetime.fromisoformat(samples[i]["time"][:-1]) for i in (0, -1))
    assert (first - last).total_seconds() == pytest.approx(3600, abs=30)
    for sample in samples:
        assert (sample["quality"], sample["interval_seconds"] < 30) == ("exact", True)
        assert sample["read_bytes_per_second"] == pytest.approx(CLOCK_RATE)
